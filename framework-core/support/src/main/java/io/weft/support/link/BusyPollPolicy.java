package io.weft.support.link;

/**
 * Decides whether an event loop polls for a moment before it sleeps. In an exchange of small
 * messages over a short path, sleeping and being woken is a fifth of the round trip. The loop polls
 * only while most waits end that way, so sparse traffic and a busy host cost it little. Not
 * thread-safe.
 */
final class BusyPollPolicy {
  /**
   * Covers the wait for a nearby peer, and not only that for a local program. A loop that sleeps in
   * every second wait gains nothing.
   */
  static final long LIMIT_NANOS = 150_000;

  /** Each wait that polling ends adds 1 to the score. At 0, polling pauses for some waits. */
  private static final int MAX_SCORE = 256;

  private static final int COST_OF_MISS = 3;
  private static final int WAITS_AFTER_MISSES = 32;

  /**
   * A yield this long means that a busy thread had the core. An idle host shows one in a few
   * hundred waits. If they are frequent, sleeping gives lower latency.
   */
  private static final long LONG_YIELD_NANOS = 500_000;

  private static final int COST_OF_LONG_YIELD = 64;
  private static final int WAITS_AFTER_LONG_YIELDS = 512;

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
    boolean longYield = nanos > LONG_YIELD_NANOS;
    long change = longYield ? -COST_OF_LONG_YIELD : hit ? 1 : -COST_OF_MISS;
    score = Math.clamp(score + change, 0, MAX_SCORE);
    if (score == 0) {
      waitsToSkip = longYield ? WAITS_AFTER_LONG_YIELDS : WAITS_AFTER_MISSES;
    }
  }
}
