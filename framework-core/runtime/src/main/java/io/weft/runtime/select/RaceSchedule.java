package io.weft.runtime.select;

import io.weft.runtime.peer.RaceHistory;
import java.util.Arrays;

/**
 * The timing rules of a race: when to start each candidate, and which one to use. It is a state
 * machine with no thread or clock.
 *
 * <p>Candidates are in order of preference and start in waves. The next wave starts when all before
 * it have failed, and all the rest start once a wave is slow. The best candidate that is ready
 * leads, after a grace period for better ones. Those may still overtake it until the race has
 * settled.
 */
final class RaceSchedule {
  /** Longer than a healthy set-up, so that usually only one wave runs. */
  static final long STAGGER_NANOS = 1_000_000_000L;

  /** Covers two lost SYNs. */
  static final long SETTLE_NANOS = 4_000_000_000L;

  /** Covers a native library that starts from a busy shared file system, or probes many devices. */
  static final long LOADING_NANOS = 30_000_000_000L;

  /** Long enough for a splice, and short for a peer that is unlike the others of its site. */
  static final long SPECULATIVE_STAGGER_NANOS = 500_000_000L;

  private static final long SHORTEST_GRACE_NANOS = 100_000_000L;

  sealed interface Step {}

  record Start(int candidate) implements Step {}

  record Wait(long nanos) implements Step {}

  /** Use this one from now on. If {@code last}, the race is over. */
  record Lead(int candidate, boolean last) implements Step {}

  record Over() implements Step {}

  private final boolean movable;
  private final boolean speculative;
  private final int[] waves;
  private final boolean[] started;
  private final boolean[] lost;
  private final RaceHistory.Rating[] ratings;
  private final long[] settleNanos;
  private int released = -1;
  private long releasedNanos;
  private int bestReady = -1;
  private long firstReadyNanos;
  private int leader = -1;

  /**
   * Creates a schedule.
   *
   * @param movable whether the winner can be replaced at no cost, so that it needs no grace period
   * @param speculative whether the first wave is only a guess. The other waves then start sooner,
   *     and do not give way to it.
   * @param waves the wave of each candidate. Lower numbers start earlier.
   */
  RaceSchedule(boolean movable, boolean speculative, int... waves) {
    this.movable = movable;
    this.speculative = speculative;
    this.waves = waves;
    this.started = new boolean[waves.length];
    this.lost = new boolean[waves.length];
    this.ratings = new RaceHistory.Rating[waves.length];
    Arrays.fill(ratings, RaceHistory.Rating.UNKNOWN);
    this.settleNanos = new long[waves.length];
    Arrays.fill(settleNanos, SETTLE_NANOS);
  }

  /** Sets how long a candidate may go on opening once a worse one is ready. */
  void setSettleTime(int candidate, long nanos) {
    settleNanos[candidate] = nanos;
  }

  void rate(int candidate, RaceHistory.Rating rating) {
    ratings[candidate] = rating;
  }

  void lost(int candidate) {
    lost[candidate] = true;
  }

  /** Takes a candidate that has not started out of the race, or puts it back. */
  void setAside(int candidate, boolean aside) {
    started[candidate] = aside;
    lost[candidate] = aside;
  }

  void ready(int candidate, long nowNanos) {
    firstReadyNanos = bestReady < 0 ? nowNanos : firstReadyNanos;
    bestReady = bestReady < 0 ? candidate : Math.min(bestReady, candidate);
  }

  Step next(long nowNanos) {
    return bestReady < 0 ? startNext(nowNanos) : choose(nowNanos - firstReadyNanos);
  }

  private Step startNext(long nowNanos) {
    int next = -1;
    boolean running = false;
    for (int i = 0; i < waves.length; i++) {
      running |= started[i] && !lost[i];
      next = !started[i] && (next < 0 || waves[i] < waves[next]) ? i : next;
    }
    if (next < 0) {
      return running ? new Wait(Long.MAX_VALUE) : new Over();
    }
    if (waves[next] > released) {
      long left =
          (speculative ? SPECULATIVE_STAGGER_NANOS : STAGGER_NANOS) - (nowNanos - releasedNanos);
      if (running && left > 0) {
        return new Wait(left);
      }
      released = running ? Integer.MAX_VALUE : waves[next];
      releasedNanos = nowNanos;
    }
    started[next] = true;
    return new Start(next);
  }

  private Step choose(long sinceReadyNanos) {
    long settle = 0;
    long grace = 0;
    for (int i = 0; i < bestReady; i++) {
      if (started[i] && !lost[i]) {
        settle = Math.max(settle, settleNanos[i]);
        grace = Math.max(grace, graceFor(i));
      }
    }
    long untilSettled = settle - sinceReadyNanos;
    if (leader == bestReady) {
      return untilSettled > 0 ? new Wait(untilSettled) : new Over();
    }
    long untilLead = Math.min(untilSettled, grace - sinceReadyNanos);
    if (untilLead > 0) {
      return new Wait(untilLead);
    }
    leader = bestReady;
    return new Lead(leader, untilSettled <= 0);
  }

  private long graceFor(int rival) {
    if (leader >= 0 || movable) {
      return 0;
    }
    if (!speculative && waves[rival] < waves[bestReady]) {
      return settleNanos[rival];
    }
    return switch (ratings[rival]) {
      case SLOW -> 0;
      // Stacks of one wave differ by a few round trips: a splice takes up to 1.5 times a relay.
      case UNKNOWN -> Math.max(SHORTEST_GRACE_NANOS, (firstReadyNanos - releasedNanos) / 2);
      case PROVEN -> STAGGER_NANOS;
    };
  }
}
