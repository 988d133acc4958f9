package io.weft.cli.forward;

import io.weft.internal.lifecycle.Threads;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Copies bytes both ways between two endpoints, with a thread for each direction. It passes a
 * half-close on as a half-close, and a failure as a reset.
 */
final class Bridge {
  private static final int FIRST_BUFFER_BYTES = 16 << 10;

  /** The 15 TLS records of one system call. A buffer grows to this once a read has filled it. */
  private static final int BULK_BUFFER_BYTES = 240 << 10;

  /** How long the response of an end that has stopped reading may go without progress. */
  private static final Duration STALL_TIMEOUT = Duration.ofSeconds(60);

  private final Direction forward;
  private final Direction backward;
  private final AtomicReference<@Nullable IOException> failure = new AtomicReference<>();

  private Bridge(BridgeEnd one, BridgeEnd other) {
    forward = new Direction(one, other);
    backward = new Direction(other, one);
  }

  /**
   * Returns when both directions have ended, and leaves both ends closed.
   *
   * @throws IOException with the first failure
   */
  static void join(BridgeEnd one, BridgeEnd other) throws IOException {
    new Bridge(one, other).run();
  }

  private void run() throws IOException {
    try {
      Thread other = Threads.startDaemon("weft-bridge-back", () -> backward.run(forward));
      forward.run(backward);
      other.join();
      if (backward.endedCleanly.join() && forward.endedCleanly.join()) {
        forward.from.close();
        forward.to.close();
        forward.from.awaitDelivery();
        forward.to.awaitDelivery();
      }
    } catch (InterruptedException e) {
      throw Threads.interrupted();
    } finally {
      abort();
    }
    IOException first = failure.get();
    if (first != null) {
      throw first;
    }
  }

  private void abort() {
    forward.from.abort();
    forward.to.abort();
  }

  private final class Direction {
    final BridgeEnd from;
    final BridgeEnd to;

    /** Completes when copying stops, with whether the end of the stream was passed on. */
    final CompletableFuture<Boolean> endedCleanly = new CompletableFuture<>();

    private final AtomicLong writes = new AtomicLong();
    private boolean writing;

    Direction(BridgeEnd from, BridgeEnd to) {
      this.from = from;
      this.to = to;
    }

    void run(Direction opposite) {
      try {
        copy();
        endedCleanly.complete(true);
      } catch (IOException e) {
        failure.compareAndSet(null, e);
        endedCleanly.complete(false);
        // A server may answer and close with the request half read. Its answer must still arrive.
        if (writing && opposite.awaitEnd()) {
          from.close();
        }
      } catch (OutOfMemoryError e) {
        failure.compareAndSet(null, new IOException("out of memory: " + e.getMessage(), e));
      } finally {
        endedCleanly.complete(false);
        if (!endedCleanly.join()) {
          abort();
        }
      }
    }

    private void copy() throws IOException {
      ByteBuffer buffer = ByteBuffer.allocate(FIRST_BUFFER_BYTES);
      for (int count; (count = from.read(buffer.clear())) >= 0; ) {
        writing = true;
        to.write(buffer.flip());
        writing = false;
        writes.incrementAndGet();
        if (count == FIRST_BUFFER_BYTES && buffer.capacity() == FIRST_BUFFER_BYTES) {
          buffer = ByteBuffer.allocate(BULK_BUFFER_BYTES);
        }
      }
      to.shutdownOutput();
    }

    /** Waits while bytes keep flowing, and returns whether the stream then ended cleanly. */
    private boolean awaitEnd() {
      long before;
      boolean clean;
      do {
        before = writes.get();
        clean =
            endedCleanly
                .copy()
                .completeOnTimeout(false, STALL_TIMEOUT.toSeconds(), TimeUnit.SECONDS)
                .join();
      } while (!endedCleanly.isDone() && writes.get() != before);
      return clean || endedCleanly.getNow(false);
    }
  }
}
