package io.weft.support.flow;

import io.weft.Poller;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import io.weft.support.link.BlockingLink;
import io.weft.support.link.EventLoop;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Writes the link of a {@link Wire}. One thread at a time is the writer, and sends for all. When
 * the link is full that role passes to the link's event loop, or else to a new thread.
 */
final class WireWriter {
  private static final long LAST_READS_MILLIS = 1000;

  /** Bounds the time that one caller spends sending the frames of others. */
  private static final int WRITES_PER_CALLER = 4;

  private record Registration(EventLoop loop, Poller.Key key) {}

  private final String threadName;
  private final BlockingLink link;
  private final Wire.End end;
  private final Runnable sendTask = this::send;

  /** Pending calls of {@link #send}. The thread that raises it from 0 is the writer. */
  private final AtomicInteger sendRequests = new AtomicInteger();

  /** An unfinished write that waits for the event loop. The thread that takes it is the writer. */
  private final AtomicReference<@Nullable ByteBuffer> unfinished = new AtomicReference<>();

  private volatile @Nullable Registration registration;

  WireWriter(String name, BlockingLink link, Wire.End end) {
    this.threadName = "weft-" + name + "-write";
    this.link = link;
    this.end = end;
  }

  void send() {
    if (sendRequests.getAndIncrement() == 0) {
      write(next());
    }
  }

  void sendSoon() {
    Registration current = registration;
    if (current == null || !current.loop.defer(sendTask)) {
      send();
    }
  }

  private void write(@Nullable ByteBuffer first) {
    try {
      int writes = 0;
      for (ByteBuffer out = first; out != null; out = next()) {
        while (out.hasRemaining() && link.tryWrite(out) > 0) {
          // It takes more.
        }
        if (out.hasRemaining() || !link.tryFlush() || ++writes == WRITES_PER_CALLER) {
          finishLater(out);
          return;
        }
      }
    } catch (IOException e) {
      Threads.startVirtual(threadName, () -> abortAfterLastReads(e));
    }
  }

  private void finishLater(ByteBuffer out) {
    unfinished.set(out);
    Registration current = registration;
    if (current != null) {
      current.key.interest(true, true);
    } else {
      finishOnNewThread();
    }
  }

  private void finishOnNewThread() {
    ByteBuffer out = unfinished.getAndSet(null);
    if (out != null) {
      Threads.startVirtual(threadName, () -> sendBlocking(out));
    }
  }

  /** Has the event loop wait for room from now on. It calls {@link #linkHasRoom}. */
  void attach(EventLoop loop, Poller.Key key) {
    registration = new Registration(loop, key);
  }

  /** Takes back the sends that were left to the event loop. */
  void detach() {
    registration = null;
    finishOnNewThread();
    send();
  }

  void linkHasRoom() {
    Registration current = registration;
    if (current != null) {
      // In this order, so that the interest of a later write is not lost.
      current.key.interest(true, false);
      write(unfinished.getAndSet(null));
    }
  }

  void retry() {
    if (sendRequests.get() > 0) {
      link.retryWrite();
    }
  }

  private void sendBlocking(ByteBuffer first) {
    try {
      for (ByteBuffer out = first; out != null; out = next()) {
        link.write(out, Deadline.NONE);
        if (registration != null) {
          finishLater(out);
          return;
        }
      }
    } catch (IOException e) {
      abortAfterLastReads(e);
    }
  }

  /** After a write failure, gives the reader time to take what has arrived and to end by itself. */
  private void abortAfterLastReads(IOException cause) {
    if (!link.released()
        .copy()
        .completeOnTimeout(false, LAST_READS_MILLIS, TimeUnit.MILLISECONDS)
        .join()) {
      link.abort(Text.reason(cause));
    }
  }

  /** Returns the next bytes to send. After null the caller is no longer the writer. */
  private @Nullable ByteBuffer next() {
    while (true) {
      int served = sendRequests.get();
      ByteBuffer out = end.outgoing();
      if (out != null || sendRequests.compareAndSet(served, 0)) {
        return out;
      }
    }
  }
}
