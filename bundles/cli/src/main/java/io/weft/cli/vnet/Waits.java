package io.weft.cli.vnet;

import io.weft.internal.lifecycle.Threads;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Runs blocking calls in the background, so that a program waits for them only so long. */
final class Waits {
  private Waits() {}

  static <T> CompletableFuture<T> inBackground(String threadName, Callable<T> call) {
    CompletableFuture<T> result = new CompletableFuture<>();
    Threads.startVirtual(
        threadName,
        () -> {
          try {
            result.complete(call.call());
          } catch (Exception e) {
            result.completeExceptionally(e);
          }
        });
    return result;
  }

  /** Returns the result, or throws the call's failure or a {@link SocketTimeoutException}. */
  static <T> T await(Future<T> result, Deadline deadline) throws IOException {
    try {
      return result.get(deadline.remainingNanos(), TimeUnit.NANOSECONDS);
    } catch (TimeoutException e) {
      throw new SocketTimeoutException("no answer came in time");
    } catch (InterruptedException e) {
      throw Threads.interrupted();
    } catch (ExecutionException e) {
      throw e.getCause() instanceof IOException io ? io : new IOException(Text.reason(e), e);
    }
  }

  /** Waits without taking the result, and returns whether there is one. */
  static boolean isDoneBy(Future<?> result, Deadline deadline) {
    try {
      await(result, deadline);
    } catch (IOException forTheOneWhoTakesTheResult) {
      // Only its state matters here.
    }
    return result.isDone();
  }
}
