package io.weft.rendezvous;

import java.time.Duration;
import java.util.function.LongSupplier;

/** A token bucket. Those who overdraw it wait their turn, in the order in which they came. */
final class Allowance {
  private final double perNano;
  private final double burst;
  private final LongSupplier clock;

  // Guarded by this.
  private double balance;
  private long balancedNanos;

  /** Makes a full one, which saves up at most what {@code memory} brings in. */
  Allowance(long perSecond, Duration memory, LongSupplier nanoClock) {
    perNano = perSecond / 1e9;
    burst = perSecond * (memory.toNanos() / 1e9);
    clock = nanoClock;
    balance = burst;
    balancedNanos = nanoClock.getAsLong();
  }

  /** Takes one if it is there. */
  synchronized boolean tryTake() {
    refill();
    boolean there = balance >= 1;
    balance -= there ? 1 : 0;
    return there;
  }

  /** Takes that much, and returns how long it is until that has been earned. */
  synchronized Duration borrow(long amount) {
    refill();
    balance -= (double) amount;
    return Duration.ofNanos((long) Math.max(0, -balance / perNano));
  }

  private void refill() {
    long now = clock.getAsLong();
    balance = Math.min(burst, balance + (now - balancedNanos) * perNano);
    balancedNanos = now;
  }
}
