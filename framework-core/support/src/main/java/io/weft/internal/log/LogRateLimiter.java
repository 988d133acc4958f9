package io.weft.internal.log;

import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.LongConsumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Limits how many lines are logged in a period, and can suppress repeated lines. The first line
 * after a period has ended starts the next one. It is thread-safe.
 */
public final class LogRateLimiter {
  public static final Duration PERIOD = Duration.ofSeconds(10);

  private final int linesPerPeriod;
  private final @Nullable LongConsumer onSuppressed;
  private final LongSupplier clock;
  private final Executor afterPeriod;

  // Guarded by this.
  private final Set<String> logged = new HashSet<>();
  private long periodStartNanos;
  private int acquired;
  private long suppressed;

  /**
   * Creates a limiter.
   *
   * @param onSuppressed gets the number of suppressed lines, on another thread and one period after
   *     the first of them; null if they are not reported
   */
  public LogRateLimiter(int linesPerPeriod, @Nullable LongConsumer onSuppressed) {
    this(linesPerPeriod, onSuppressed, System::nanoTime, LogRateLimiter::runAfterPeriod);
  }

  LogRateLimiter(
      int linesPerPeriod,
      @Nullable LongConsumer onSuppressed,
      LongSupplier nanoClock,
      Executor afterPeriod) {
    this.linesPerPeriod = linesPerPeriod;
    this.onSuppressed = onSuppressed;
    this.clock = nanoClock;
    this.afterPeriod = afterPeriod;
  }

  private static void runAfterPeriod(Runnable task) {
    CompletableFuture.delayedExecutor(PERIOD.toSeconds(), TimeUnit.SECONDS).execute(task);
  }

  /** Returns whether one more line may be logged now. */
  public boolean tryAcquire() {
    return tryAcquire(null);
  }

  /**
   * Returns whether this line may be logged now: it is within the limit, and new in this period. A
   * null line is always new.
   */
  public synchronized boolean tryAcquire(@Nullable String line) {
    long now = clock.getAsLong();
    if (acquired == 0 || now - periodStartNanos >= PERIOD.toNanos()) {
      periodStartNanos = now;
      acquired = 0;
      logged.clear();
    }
    if (acquired < linesPerPeriod && (line == null || logged.add(line))) {
      acquired++;
      return true;
    }
    if (onSuppressed != null && suppressed++ == 0) {
      afterPeriod.execute(() -> onSuppressed.accept(takeSuppressed()));
    }
    return false;
  }

  private synchronized long takeSuppressed() {
    long count = suppressed;
    suppressed = 0;
    return count;
  }
}
