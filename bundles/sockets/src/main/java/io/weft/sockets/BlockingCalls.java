package io.weft.sockets;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * Gives a blocking call the interrupt behaviour of a JDK socket. A platform thread goes on waiting,
 * and keeps its interrupt status. A virtual thread gets an exception, on which the socket closes
 * itself.
 */
final class BlockingCalls {
  interface Call<T> {
    /** Waits for at most that long, or without limit if it is zero. */
    T run(Duration timeout) throws IOException;
  }

  private BlockingCalls() {}

  static <T> T call(int timeoutMillis, Call<T> call) throws IOException {
    long start = timeoutMillis == 0 ? 0 : System.nanoTime();
    Duration timeout = Duration.ofMillis(timeoutMillis);
    boolean interrupted = false;
    try {
      while (true) {
        try {
          return call.run(timeout);
        } catch (IOException e) {
          interrupted |= isInterrupt(e);
          if (!isInterrupt(e) || Thread.currentThread().isVirtual()) {
            throw SocketExceptions.translate(e);
          }
          Thread.interrupted();
          if (timeoutMillis > 0) {
            long spent = System.nanoTime() - start;
            timeout = Duration.ofNanos(Math.max(1, timeoutMillis * 1_000_000L - spent));
          }
        }
      }
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  static boolean isInterrupt(IOException e) {
    return e instanceof InterruptedIOException && !(e instanceof SocketTimeoutException);
  }

  /** Waits for a future as a {@link Call} does. */
  static <T> T await(Future<T> future, Duration timeout, String what) throws IOException {
    try {
      return timeout.isZero() ? future.get() : future.get(timeout.toNanos(), TimeUnit.NANOSECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException(what + " was interrupted");
    } catch (TimeoutException e) {
      throw new SocketTimeoutException(what + " timed out");
    } catch (CancellationException e) {
      throw SocketExceptions.closed();
    } catch (ExecutionException e) {
      throw e.getCause() instanceof IOException cause ? cause : new IOException(e.getCause());
    }
  }
}
