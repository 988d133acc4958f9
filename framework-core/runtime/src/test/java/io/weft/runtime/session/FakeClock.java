package io.weft.runtime.session;

import io.weft.runtime.concurrent.Clock;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;

/** A clock that moves only when a test advances it. */
final class FakeClock implements Clock {
  private final AtomicLong now = new AtomicLong();
  private final Set<Long> timers = ConcurrentHashMap.newKeySet();

  @Override
  public long nanos() {
    return now.get();
  }

  @Override
  public void await(Object monitor, long nanos) throws InterruptedIOException {
    timers.add(now.get() + nanos);
    Clock.super.await(monitor, 1);
  }

  void advance(Duration time) {
    now.addAndGet(time.toNanos());
  }

  /** Waits until some thread has set a timer for exactly that long from now. */
  void awaitTimer(Duration time) throws InterruptedException {
    until(() -> timers.contains(now.get() + time.toNanos()));
  }

  void fireTimer(Duration time) throws InterruptedException {
    awaitTimer(time);
    advance(time);
  }

  /** Waits for a condition, until the test's timeout. */
  static void until(BooleanSupplier condition) throws InterruptedException {
    while (!condition.getAsBoolean()) {
      Thread.sleep(1);
    }
  }
}
