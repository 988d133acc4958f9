package io.weft.runtime;

/**
 * Decides when to start each candidate and which one wins. Candidates are in order of preference:
 * the next starts when those before it have failed or are slow, and one that is ready gives better
 * ones a grace period. It is told the time and does nothing itself.
 */
final class Race {
  /** Longer than a healthy set-up, so that usually only one candidate runs. */
  static final long STAGGER_NANOS = 1_000_000_000L;

  /** Covers two lost SYNs, or a peer that is still loading the better component. */
  static final long GRACE_NANOS = 4_000_000_000L;

  /** The better candidates have just lost to this one, and get only a short chance. */
  static final long FAVOURITE_GRACE_NANOS = 300_000_000L;

  sealed interface Step {}

  record Start(int candidate) implements Step {}

  record Wait(long nanos) implements Step {}

  record Win(int candidate) implements Step {}

  record AllLost() implements Step {}

  private final boolean[] lost;
  private final int favourite;
  private int started;
  private long lastStartNanos;
  private int bestReady = -1;
  private long firstReadyNanos;

  /** Makes a race whose favourite, the last winner, starts without delay; -1 for none. */
  Race(int candidates, int favourite) {
    this.lost = new boolean[candidates];
    this.favourite = favourite;
  }

  void lost(int candidate) {
    lost[candidate] = true;
  }

  void ready(int candidate, long nowNanos) {
    firstReadyNanos = bestReady < 0 ? nowNanos : firstReadyNanos;
    bestReady = bestReady < 0 ? candidate : Math.min(bestReady, candidate);
  }

  Step next(long nowNanos) {
    if (bestReady >= 0) {
      long grace = bestReady == favourite ? FAVOURITE_GRACE_NANOS : GRACE_NANOS;
      long left = grace - (nowNanos - firstReadyNanos);
      return allLostBefore(bestReady) || left <= 0 ? new Win(bestReady) : new Wait(left);
    }
    if (started == lost.length) {
      return allLostBefore(started) ? new AllLost() : new Wait(Long.MAX_VALUE);
    }
    long left = STAGGER_NANOS - (nowNanos - lastStartNanos);
    if (started <= favourite || started == 0 || lost[started - 1] || left <= 0) {
      lastStartNanos = nowNanos;
      return new Start(started++);
    }
    return new Wait(left);
  }

  private boolean allLostBefore(int candidate) {
    for (int i = 0; i < candidate; i++) {
      if (!lost[i]) {
        return false;
      }
    }
    return true;
  }
}
