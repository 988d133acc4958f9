package io.weft.support.link;

import java.util.concurrent.locks.LockSupport;

/**
 * Decides how long a waiting thread polls before it sleeps. A quick answer is met with no system
 * call and no look at the clock. For one thread at a time.
 */
public final class Spinner {
  /** The system property that, set to {@code false} before the first wait, ends all spinning. */
  public static final String PROPERTY = "weft.spin";

  private static final boolean ENABLED = !"false".equals(System.getProperty(PROPERTY));

  /** About 1.5 µs on memory and 12 µs on a socket: more than a round trip on either. */
  private static final int POLLS_PER_ROUND = 32;

  /** About two sleeps and wake-ups, so that a pair that once slept finds back to spinning. */
  private static final long PLATFORM_NANOS = 60_000;

  /** A virtual thread cannot lend its carrier to others while it spins. */
  private static final long VIRTUAL_NANOS = 4_000;

  /** A virtual thread whose answers always come in time would otherwise never unmount. */
  private static final int WAITS_PER_UNMOUNT = 1024;

  private final int pollsPerRound;
  private int polls;
  private int waits;
  private long startNanos;
  private boolean exhausted;

  private Spinner(int pollsPerRound) {
    this.pollsPerRound = pollsPerRound;
  }

  /** Returns a spinner for an answer from another process, which has a core of its own. */
  public static Spinner eager() {
    return new Spinner(POLLS_PER_ROUND);
  }

  /** Returns a spinner that yields after every poll, for work that passes between threads. */
  public static Spinner courteous() {
    return new Spinner(1);
  }

  /** Returns whether the current thread has a core of its own to spin on. */
  public static boolean maySpinLong() {
    return ENABLED && !Thread.currentThread().isVirtual();
  }

  /** Starts a new wait. */
  public void reset() {
    polls = 0;
    exhausted = false;
  }

  /** Pauses between two polls. Returns false, from then on, once it is time to sleep. */
  @SuppressWarnings("ThreadPriorityCheck") // Only speed depends on the yield.
  public boolean spin() {
    if (exhausted || !ENABLED) {
      return false;
    }
    if (++polls == 1 && ++waits % WAITS_PER_UNMOUNT == 0 && Thread.currentThread().isVirtual()) {
      LockSupport.parkNanos(1000);
    }
    if ((polls & (pollsPerRound - 1)) != 0) {
      Thread.onSpinWait();
      return true;
    }
    long now = System.nanoTime();
    if (polls == pollsPerRound) {
      startNanos = now;
    }
    boolean virtual = Thread.currentThread().isVirtual();
    exhausted = now - startNanos > (virtual ? VIRTUAL_NANOS : PLATFORM_NANOS);
    if (!exhausted && !virtual) {
      // With more busy threads than cores, the one that we wait for may need this core.
      Thread.yield();
    }
    return !exhausted;
  }
}
