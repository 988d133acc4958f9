package io.weft.support.flow;

import java.util.function.LongSupplier;

/**
 * Tells a receiver whether its window leaves the path idle. If a busy processor or a slow link is
 * what holds a stream back, more bytes are right behind the word that credit has run out, and a
 * wider window would only fill memory and queues. For one thread at a time.
 */
final class CreditWaitMeter {
  /** A shorter pause is a sender waiting for its turn on a core. */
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

  /** Learns that the sender has run out of credit. */
  void blocked() {
    paused = true;
    pausedNanos = clock.getAsLong();
  }

  /** Learns that more bytes have come. */
  void arrived() {
    if (paused) {
      paused = false;
      long pause = clock.getAsLong() - pausedNanos;
      idleNanos += pause < SHORTEST_PAUSE_NANOS ? 0 : pause;
    }
  }

  /** Tells whether a good part of the time since the last call went on waiting for credit. */
  boolean wasCreditLimited() {
    long now = clock.getAsLong();
    boolean held = idleNanos * PARTS_BUSY_PER_IDLE > now - markNanos;
    idleNanos = 0;
    markNanos = now;
    return held;
  }
}
