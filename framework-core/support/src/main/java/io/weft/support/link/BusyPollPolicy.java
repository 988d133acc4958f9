package io.weft.support.link;

/**
 * Decides whether an event loop polls for a moment before it sleeps. A local program often answers
 * in less time than it takes to sleep and be woken. The loop polls only while that pays off, so
 * sparse traffic and a busy host cost it almost nothing. Not thread-safe.
 */
final class BusyPollPolicy {
  /** About one sleep and wake-up at each of two threads, on a virtual machine. */
  static final long LIMIT_NANOS = 40_000;

  /** Polling goes on while it ends at least one wait in three. */
  private static final int SCORE_PER_HIT = 2;

  private static final int MAX_SCORE = 8;
  private static final int WAITS_AFTER_MISSES = 16;

  /** A yield this long means that a busy thread has the core, and sleeping gives lower latency. */
  private static final long LONG_YIELD_NANOS = 500_000;

  private static final int WAITS_AFTER_LONG_YIELD = 512;

  private int score;
  private int waitsToSkip;

  /** Is asked once for each wait. After a yes, the caller polls and calls {@link #polled}. */
  boolean shouldPoll() {
    if (waitsToSkip == 0) {
      return true;
    }
    waitsToSkip--;
    return false;
  }

  /** Records how long the polling took, and whether it found anything ready. */
  void polled(long nanos, boolean hit) {
    if (nanos > LONG_YIELD_NANOS) {
      score = 0;
      waitsToSkip = WAITS_AFTER_LONG_YIELD;
    } else {
      score = Math.clamp(score + (hit ? SCORE_PER_HIT : -1L), 0, MAX_SCORE);
      waitsToSkip = score == 0 ? WAITS_AFTER_MISSES : 0;
    }
  }
}
