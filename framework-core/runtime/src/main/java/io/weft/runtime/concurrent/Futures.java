package io.weft.runtime.concurrent;

import io.weft.internal.lifecycle.Threads;
import io.weft.internal.log.Log;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/** Runs blocking calls as futures on virtual threads, and waits for futures. */
public final class Futures {
  private static final Log LOG = Log.named("io.weft");

  /**
   * How long to wait for a stopping thread, which can load no class once the bundle has stopped.
   */
  public static final Duration STOP_TIMEOUT = Duration.ofSeconds(2);

  @FunctionalInterface
  public interface Call<T> {
    T run() throws IOException;
  }

  private Futures() {}

  /**
   * Runs a call that cancelling the future interrupts.
   *
   * @param unclaimed gets the result if it comes after the future was cancelled
   */
  public static <T> CompletableFuture<T> call(String name, Call<T> call, Consumer<T> unclaimed) {
    CompletableFuture<T> future = new CompletableFuture<>();
    AtomicBoolean returned = new AtomicBoolean();
    Thread thread =
        Threads.startVirtual(
            name,
            () -> {
              try {
                T result = call.run();
                returned.set(true);
                if (!future.complete(result)) {
                  unclaimed.accept(result);
                }
              } catch (IOException | RuntimeException | Error e) {
                returned.set(true);
                future.completeExceptionally(e);
              }
            });
    whenDone(
        future,
        () -> {
          if (!returned.get()) {
            thread.interrupt();
          }
        });
    return future;
  }

  /** Runs {@code action} when the future completes in any way. */
  @SuppressWarnings("FutureReturnValueIgnored") // The action's failure is logged.
  public static void whenDone(CompletableFuture<?> future, Runnable action) {
    future.whenComplete(
        (_, _) -> {
          try {
            action.run();
          } catch (RuntimeException e) {
            LOG.error("a clean-up failed", e);
          }
        });
  }

  /** Waits for a future to complete in any way, and returns whether it did in time. */
  public static boolean await(CompletableFuture<?> future, Deadline deadline)
      throws InterruptedIOException {
    try {
      future.get(deadline.remainingNanos(), TimeUnit.NANOSECONDS);
    } catch (InterruptedException e) {
      throw Threads.interrupted();
    } catch (ExecutionException | TimeoutException shownByTheResult) {
      // Falls through.
    }
    return future.isDone();
  }
}
