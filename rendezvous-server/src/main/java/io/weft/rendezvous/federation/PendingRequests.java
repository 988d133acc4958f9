package io.weft.rendezvous.federation;

import io.weft.internal.lifecycle.Threads;
import io.weft.spi.Deadline;
import java.io.InterruptedIOException;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import java.util.function.LongPredicate;

/**
 * Matches answers from other servers to the threads that wait for them. Each request has a waiting
 * thread, so the limits on those threads bound this table.
 */
public final class PendingRequests<T> {
  private static final long POLL_MILLIS = 100;

  private final SecureRandom random = new SecureRandom();
  private final Map<Long, CompletableFuture<T>> open = new ConcurrentHashMap<>();

  /**
   * Sends a request with a new ID, and waits for the answer.
   *
   * @param send returns whether the request was sent
   * @param possible returns whether an answer can still come
   * @return nothing if none came
   */
  public Optional<T> ask(LongPredicate send, Duration timeout, BooleanSupplier possible)
      throws InterruptedIOException {
    long request = random.nextLong();
    CompletableFuture<T> answer = new CompletableFuture<>();
    open.put(request, answer);
    try {
      Deadline deadline = Deadline.after(timeout);
      boolean waiting = send.test(request);
      while (waiting) {
        waiting = !arrives(answer) && !deadline.expired() && possible.getAsBoolean();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      open.remove(request);
    }
    // An answer that has been accepted is always handed over, since it may need closing.
    if (!answer.cancel(false)) {
      return Optional.of(answer.resultNow());
    }
    if (Thread.currentThread().isInterrupted()) {
      throw Threads.interrupted();
    }
    return Optional.empty();
  }

  private boolean arrives(CompletableFuture<T> answer) throws InterruptedException {
    try {
      answer.get(POLL_MILLIS, TimeUnit.MILLISECONDS);
      return true;
    } catch (ExecutionException | TimeoutException notYet) {
      return false;
    }
  }

  /** Hands over an answer, and tells whether it was still awaited. */
  public boolean answer(long request, T value) {
    CompletableFuture<T> awaited = open.get(request);
    return awaited != null && awaited.complete(value);
  }
}
