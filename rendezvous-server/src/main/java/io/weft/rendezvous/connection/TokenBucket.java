package io.weft.rendezvous.connection;

import java.time.Duration;
import java.util.function.LongSupplier;

/** A token bucket. Callers that borrow beyond the balance wait in first-come order. */
public final class TokenBucket {
  private final double perNano;
  private final double burst;
  private final LongSupplier clock;

  // Guarded by this.
  private double balance;
  private long balancedNanos;

  /** Creates a full bucket, which holds the tokens of {@code burstTime}. */
  public TokenBucket(long perSecond, Duration burstTime, LongSupplier nanoClock) {
    perNano = perSecond / 1e9;
    burst = perSecond * (burstTime.toNanos() / 1e9);
    clock = nanoClock;
    balance = burst;
    balancedNanos = nanoClock.getAsLong();
  }

  public synchronized boolean tryTake() {
    refill();
    boolean available = balance >= 1;
    balance -= available ? 1 : 0;
    return available;
  }

  /** Takes that many tokens, and returns how long the caller must wait before it uses them. */
  public synchronized Duration borrow(long amount) {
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
