package io.weft.internal.log;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.LongConsumer;
import java.util.function.LongSupplier;

/** Lets so many events through in each period, and tells later how many more there were. */
final class LogRateLimiter {
  static final Duration PERIOD = Duration.ofSeconds(10);

  private final int perPeriod;
  private final LongConsumer onWithheld;
  private final LongSupplier clock;
  private final Executor afterPeriod;

  // Guarded by this.
  private long periodStartNanos;
  private int taken;
  private long withheld;

  LogRateLimiter(int perPeriod, LongConsumer onWithheld) {
    this(perPeriod, onWithheld, System::nanoTime, LogRateLimiter::later);
  }

  LogRateLimiter(
      int perPeriod, LongConsumer onWithheld, LongSupplier nanoClock, Executor afterPeriod) {
    this.perPeriod = perPeriod;
    this.onWithheld = onWithheld;
    this.clock = nanoClock;
    this.afterPeriod = afterPeriod;
    this.periodStartNanos = nanoClock.getAsLong();
  }

  private static void later(Runnable task) {
    CompletableFuture.delayedExecutor(PERIOD.toSeconds(), TimeUnit.SECONDS).execute(task);
  }

  /** Tells whether one more may pass now. */
  synchronized boolean take() {
    long now = clock.getAsLong();
    if (now - periodStartNanos >= PERIOD.toNanos()) {
      periodStartNanos = now;
      taken = 0;
    }
    if (taken < perPeriod) {
      taken++;
      return true;
    }
    if (withheld++ == 0) {
      afterPeriod.execute(() -> onWithheld.accept(takeWithheld()));
    }
    return false;
  }

  private synchronized long takeWithheld() {
    long count = withheld;
    withheld = 0;
    return count;
  }
}
