package io.weft.runtime.control;

import io.weft.Poller;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.log.Log;
import io.weft.runtime.concurrent.Futures;
import io.weft.spi.Deadline;
import io.weft.support.link.BlockingLink;
import io.weft.support.link.LinkPoller;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/** The thread that reads all of a node's control channels and runs their one-second timer. */
final class ControlLoop {
  private static final Log LOG = Log.named("io.weft");
  private static final Duration TICK = Duration.ofSeconds(1);

  /** Serves one link without blocking. */
  interface Handler {
    void serve(boolean readable, boolean writable);
  }

  private final LinkPoller<Handler> poller = LinkPoller.yielding();
  private final Runnable tick;
  private final Thread thread =
      Thread.ofPlatform()
          .name("weft-control")
          .daemon()
          .unstarted(() -> Threads.retryIfOutOfMemory(this::run));
  private volatile boolean closed;

  ControlLoop(Runnable tick) {
    this.tick = tick;
    NetworkNamespace.load();
  }

  /** Starts the thread, if this is the first call. A node that talks to nobody needs none. */
  synchronized void start() {
    // A start that failed for lack of threads leaves it new.
    if (thread.getState() == Thread.State.NEW) {
      thread.start();
    }
  }

  Poller.Key register(BlockingLink link, Handler handler) {
    return link.register(poller, handler);
  }

  private void run() {
    Deadline nextTick = Deadline.after(TICK);
    while (!closed) {
      try {
        poller.poll(Duration.ofNanos(nextTick.remainingNanos()), Handler::serve);
        if (nextTick.expired()) {
          nextTick = Deadline.after(TICK);
          tick.run();
        }
      } catch (IOException | RuntimeException | Error e) {
        if (!closed) {
          LOG.error("the control loop failed, and goes on", e);
          LockSupport.parkNanos(TICK.toNanos());
        }
      }
    }
  }

  /** Waits for the signal that is being served, which may still need the framework. */
  void close() {
    closed = true;
    poller.close();
    Threads.join(thread, Futures.STOP_TIMEOUT);
  }
}
