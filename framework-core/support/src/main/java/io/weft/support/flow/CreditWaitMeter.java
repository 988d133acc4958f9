package io.weft.support.flow;

import java.util.function.LongSupplier;

/**
 * Measures, at the receiver, how long the sender waits for credit. If a busy processor or a slow
 * link limits the stream instead, more bytes follow a blocked frame at once, and a larger window
 * would only fill memory and queues. Not thread-safe.
 */
final class CreditWaitMeter {
  /** A shorter pause is put down to the sender's thread scheduling. */
  private static final long SHORTEST_PAUSE_NANOS = 2_000_000;

  private static final int PARTS_BUSY_PER_IDLE = 16;

  private final LongSupplier clock;
  private boolean paused;
  private long pausedNanos;
  private long idleNanos;
  private long markNanos;

  CreditWaitMeter(LongSupplier clock) {
    this.clock = clock;
    this.markNanos = clock.getAsLong();
  }

  /** Records that the sender has run out of credit. */
  void blocked() {
    paused = true;
    pausedNanos = clock.getAsLong();
  }

  void arrived() {
    if (paused) {
      paused = false;
      long pause = clock.getAsLong() - pausedNanos;
      idleNanos += pause < SHORTEST_PAUSE_NANOS ? 0 : pause;
    }
  }

  /** Returns whether over a 16th of the time since the last call was spent waiting for credit. */
  boolean wasCreditLimited() {
    long now = clock.getAsLong();
    boolean held = idleNanos * PARTS_BUSY_PER_IDLE > now - markNanos;
    idleNanos = 0;
    markNanos = now;
    return held;
  }
}
