package io.weft.grpc;

import io.netty.channel.EventLoopGroup;
import io.netty.channel.SingleThreadEventLoop;
import io.weft.Connection;
import io.weft.Node;
import io.weft.Poller;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A Netty event loop that waits in a {@link Poller}, so that one thread runs HTTP/2 and the whole
 * of Weft's stack below it.
 *
 * <p>It never shuts down, because gRPC needs it to report failures and to terminate even after the
 * node has closed. From then on it has a thread only while it has tasks.
 */
final class PollerEventLoop extends SingleThreadEventLoop {
  /** How long tasks may keep the connections waiting. */
  private static final long TASK_NANOS = 1_000_000;

  /** Netty does not wake a loop to tell it that a timer has been cancelled. */
  private static final long MAX_PARK_NANOS = 250_000_000;

  private static final Duration FOREVER = Duration.ofNanos(Long.MAX_VALUE);

  private final Set<ConnectionChannel> channels = new HashSet<>();

  /** Null once the node has closed. */
  private volatile @Nullable Poller<ConnectionChannel> poller;

  private volatile @Nullable Thread thread;

  PollerEventLoop(EventLoopGroup parent, Executor executor, Node node) {
    super(parent, executor, /* addTaskWakesUp= */ false, /* supportSuspension= */ true);
    try {
      poller = node.newPoller();
    } catch (IOException nodeIsClosed) {
      poller = null; // Connecting and listening will fail, and say why.
    }
  }

  /** Serves a channel until it is removed. Only for this loop's thread. */
  Poller.Key add(ConnectionChannel channel, Connection connection) throws IOException {
    Poller<ConnectionChannel> current = poller;
    if (current == null) {
      throw new IOException("the node is closed");
    }
    Poller.Key key = current.register(connection, channel);
    channels.add(channel);
    return key;
  }

  void remove(ConnectionChannel channel) {
    channels.remove(channel);
  }

  @Override
  protected void run() {
    thread = Thread.currentThread();
    do {
      Poller<ConnectionChannel> current = poller;
      if (current != null) {
        poll(current);
      } else {
        waitWithoutPoller();
      }
      runAllTasks(TASK_NANOS);
    } while (!confirmShutdown() && !canSuspend());
  }

  private void poll(Poller<ConnectionChannel> current) {
    try {
      current.poll(timeToWait(), ConnectionChannel::ready);
    } catch (InterruptedIOException byCodeOnDirectExecutor) {
      Thread.interrupted();
    } catch (ClosedChannelException withItsNode) {
      poller = null;
      failAll(new IOException("the node is closed"));
    } catch (IOException e) {
      failAll(e);
    }
  }

  private Duration timeToWait() {
    if (hasTasks()) {
      return Duration.ZERO;
    }
    long deadline = nextScheduledTaskDeadlineNanos();
    return deadline == -1 ? FOREVER : Duration.ofNanos(deadline - ticker().nanoTime());
  }

  private void failAll(IOException cause) {
    List.copyOf(channels).forEach(channel -> channel.fail(cause));
  }

  private void waitWithoutPoller() {
    Duration time = timeToWait();
    if (time.equals(FOREVER)) {
      trySuspend();
    } else {
      Thread.interrupted();
      LockSupport.parkNanos(this, Math.min(time.toNanos(), MAX_PARK_NANOS));
    }
  }

  @Override
  protected void wakeup(boolean inEventLoop) {
    if (!inEventLoop) {
      Poller<ConnectionChannel> current = poller;
      if (current != null) {
        current.wakeup();
      } else {
        LockSupport.unpark(thread);
      }
    }
  }
}
