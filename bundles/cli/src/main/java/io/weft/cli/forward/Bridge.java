package io.weft.cli.forward;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Copies between two ends, with a thread for each direction. A half-close crosses as a half-close,
 * and a break as a break.
 */
final class Bridge {
  private static final int FIRST_BUFFER_BYTES = 16 << 10;

  /** What TLS seals for one system call: 15 records. A buffer grows to it once it has been full. */
  private static final int BULK_BUFFER_BYTES = 240 << 10;

  /** How long the answer of an end that takes no more input may go without progress. */
  private static final Duration STALL_TIMEOUT = Duration.ofSeconds(60);

  private final Direction forth;
  private final Direction back;
  private final AtomicReference<@Nullable IOException> failure = new AtomicReference<>();

  private Bridge(End one, End other) {
    forth = new Direction(one, other);
    back = new Direction(other, one);
  }

  /**
   * Returns when both directions have ended, and leaves both ends closed.
   *
   * @throws IOException with the first break
   */
  static void join(End one, End other) throws IOException {
    new Bridge(one, other).run();
  }

  private void run() throws IOException {
    try {
      Thread other =
          Thread.ofPlatform().daemon().name("weft-bridge-back").start(() -> back.run(forth));
      forth.run(back);
      other.join();
      if (back.whole.join() && forth.whole.join()) {
        forth.from.close();
        forth.to.close();
        forth.from.awaitDelivery();
        forth.to.awaitDelivery();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("a bridge was interrupted");
    } finally {
      abort();
    }
    IOException first = failure.get();
    if (first != null) {
      throw first;
    }
  }

  private void abort() {
    forth.from.abort();
    forth.to.abort();
  }

  private final class Direction {
    final End from;
    final End to;

    /** Completes when the copying is over, with whether the clean end has crossed. */
    final CompletableFuture<Boolean> whole = new CompletableFuture<>();

    private final AtomicLong writes = new AtomicLong();
    private boolean writing;

    Direction(End from, End to) {
      this.from = from;
      this.to = to;
    }

    void run(Direction opposite) {
      try {
        copy();
        whole.complete(true);
      } catch (IOException e) {
        failure.compareAndSet(null, e);
        whole.complete(false);
        // A server may answer and close with the request half read. Its answer must still arrive.
        if (writing && opposite.awaitEnd()) {
          from.close();
        }
      } catch (OutOfMemoryError e) {
        failure.compareAndSet(null, new IOException("out of memory: " + e.getMessage(), e));
      } finally {
        whole.complete(false);
        if (!whole.join()) {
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

    /** Waits for as long as bytes cross, and tells whether the clean end followed them. */
    private boolean awaitEnd() {
      long before;
      boolean clean;
      do {
        before = writes.get();
        clean =
            whole
                .copy()
                .completeOnTimeout(false, STALL_TIMEOUT.toSeconds(), TimeUnit.SECONDS)
                .join();
      } while (!whole.isDone() && writes.get() != before);
      return clean || whole.getNow(false);
    }
  }
}
