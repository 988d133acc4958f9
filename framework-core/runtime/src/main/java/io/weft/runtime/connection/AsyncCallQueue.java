package io.weft.runtime.connection;

import io.weft.internal.lifecycle.Threads;
import io.weft.runtime.concurrent.Futures;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;

/** Runs a connection's asynchronous reads, or its writes, one at a time and in order. */
public final class AsyncCallQueue {
  private static final int MAX_PENDING = 65_536;
  private static final CompletableFuture<Boolean> NOTHING = CompletableFuture.completedFuture(true);

  private final AtomicInteger pending = new AtomicInteger();
  private final AtomicReference<CompletableFuture<Boolean>> last = new AtomicReference<>(NOTHING);

  /**
   * Queues a call. {@code settled} runs when it is over or refused, before the future completes.
   */
  public CompletableFuture<Integer> submit(Futures.Call<Integer> call, Runnable settled) {
    if (pending.incrementAndGet() > MAX_PENDING) {
      pending.decrementAndGet();
      settled.run();
      return CompletableFuture.failedFuture(
          new IOException("more than " + MAX_PENDING + " asynchronous calls are pending"));
    }
    // The next call waits for this one to end, but not for the caller's callbacks.
    CompletableFuture<Boolean> finished = new CompletableFuture<>();
    CompletableFuture<Integer> result = new CompletableFuture<>();
    Runnable task =
        () -> {
          try {
            int count;
            try {
              count = call.run();
            } finally {
              settled.run();
              pending.decrementAndGet();
              finished.complete(true);
            }
            result.complete(count);
          } catch (IOException | RuntimeException | Error e) {
            result.completeExceptionally(e);
          }
        };
    Futures.whenDone(last.getAndSet(finished), () -> Threads.startVirtual("weft-async", task));
    return result;
  }

  void awaitIdle() throws InterruptedIOException {
    if (pending.get() > 0) {
      Futures.await(last.get(), Deadline.NONE);
    }
  }
}
