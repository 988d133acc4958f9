package io.weft.cli.forward;

import io.weft.internal.lifecycle.Threads;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/** Takes the steps that may block off the event loops. */
final class Background {
  interface Step<T> {
    T run() throws IOException;
  }

  private Background() {}

  /** Runs a step on a new virtual thread. */
  static <T> CompletableFuture<T> run(String threadName, Step<T> step) {
    CompletableFuture<T> result = new CompletableFuture<>();
    Threads.startVirtual(
        threadName,
        () -> {
          try {
            result.complete(step.run());
          } catch (IOException | RuntimeException | OutOfMemoryError e) {
            result.completeExceptionally(e);
          }
        });
    return result;
  }

  /** Returns what a step threw, given the failure of a future that depends on it. */
  static Throwable cause(Throwable failure) {
    Throwable cause = failure.getCause();
    return failure instanceof CompletionException && cause != null ? cause : failure;
  }
}
