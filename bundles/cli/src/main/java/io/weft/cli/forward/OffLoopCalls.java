package io.weft.cli.forward;

import io.weft.internal.lifecycle.Threads;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/** Takes the calls that may block off the event loops. */
final class OffLoopCalls {
  private OffLoopCalls() {}

  /** Runs a call on a new virtual thread. */
  static <T> CompletableFuture<T> run(String threadName, Threads.Call<T> call) {
    CompletableFuture<T> result = new CompletableFuture<>();
    Threads.startVirtual(
        threadName,
        () -> {
          try {
            result.complete(call.run());
          } catch (IOException | RuntimeException | OutOfMemoryError e) {
            result.completeExceptionally(e);
          }
        });
    return result;
  }

  /** Returns what a call threw, given the failure of a future that depends on it. */
  static Throwable cause(Throwable failure) {
    Throwable cause = failure.getCause();
    return failure instanceof CompletionException && cause != null ? cause : failure;
  }
}
