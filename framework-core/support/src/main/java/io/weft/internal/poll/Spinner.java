package io.weft.internal.poll;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/**
 * The busy-polling policy of a waiting thread: it decides when to spin, yield or sleep. A short
 * wait makes no system call and does not read the clock. It is not thread-safe.
 */
public final class Spinner {
  /** The system property that, set to {@code false} before the first wait, ends all spinning. */
  public static final String PROPERTY = "weft.spin";

  /** The value of {@link #PROPERTY} with which only event loops poll, and only while that pays. */
  public static final String ADAPTIVE = "adaptive";

  private static final String MODE = System.getProperty(PROPERTY, "true");
  private static final boolean ENABLED = !MODE.equals("false") && !MODE.equals(ADAPTIVE);

  /** About 1.5 µs on memory and 12 µs on a socket: more than a round trip on either. */
  private static final int POLLS_PER_ROUND = 32;

  /** About two sleeps and wake-ups, so that two peers that once slept return to spinning. */
  private static final long PLATFORM_NANOS = 60_000;

  /** Also the limit for a virtual thread, which occupies its carrier while it spins. */
  private static final long BRIEF_NANOS = 4_000;

  /** A virtual thread whose answers always come in time would otherwise never unmount. */
  private static final int WAITS_PER_UNMOUNT = 1024;

  /** A yield that takes longer has let another thread run. */
  private static final long IDLE_YIELD_NANOS = 2_000;

  /** A yield this long means that a busy thread has the core, and sleeping gives lower latency. */
  private static final long LONG_YIELD_NANOS = 250_000;

  /** How often a virtual thread yields before it sleeps, while others need its carrier. */
  private static final int CROWDED_YIELDS = 2;

  private static final int CORES = Runtime.getRuntime().availableProcessors();

  /** How often waiting virtual threads have left their carriers. It may overflow. */
  private static final AtomicInteger UNMOUNTS = new AtomicInteger();

  private final int mostPollsPerRound;
  private final long budgetNanos;
  private int pollsPerRound;
  private int polls;
  private int waits;

  /** This thread's own time in the wait, without its first round. Negative during that round. */
  private long spentNanos = -1;

  private long roundStartNanos;
  private boolean exhausted;

  /** Whether a virtual thread left its carrier in its last wait, and the count of unmounts then. */
  private boolean unmounted;

  private int unmountsSeen;

  /**
   * Whether more virtual threads than cores took turns during that wait, so this one must not spin.
   */
  private boolean crowded;

  private Spinner(int pollsPerRound, long budgetNanos) {
    this.mostPollsPerRound = pollsPerRound;
    this.pollsPerRound = pollsPerRound;
    this.budgetNanos = budgetNanos;
  }

  /** Returns a spinner for an answer from another process, which may have a core of its own. */
  public static Spinner eager() {
    return new Spinner(POLLS_PER_ROUND, PLATFORM_NANOS);
  }

  /**
   * Returns a spinner that stops after about a round trip, for a caller with other work to poll.
   */
  public static Spinner brief() {
    return new Spinner(POLLS_PER_ROUND, BRIEF_NANOS);
  }

  /** Returns a spinner that yields after every poll, for work that passes between threads. */
  public static Spinner yielding() {
    return new Spinner(1, PLATFORM_NANOS);
  }

  /** Returns whether the current thread has a core of its own to spin on. */
  public static boolean maySpinLong() {
    return ENABLED && !Thread.currentThread().isVirtual();
  }

  /** Returns whether an event loop may poll before it sleeps. */
  public static boolean mayPollAdaptively() {
    return ENABLED || MODE.equals(ADAPTIVE);
  }

  /** Starts a new wait. */
  public void reset() {
    polls = 0;
    spentNanos = -1;
    exhausted = false;
    crowded = false;
  }

  /** Pauses between two polls. Returns false, from then on, once it is time to sleep. */
  public boolean spin() {
    if (exhausted || !ENABLED) {
      return false;
    }
    if (++polls == 1 && Thread.currentThread().isVirtual()) {
      beginVirtualWait();
    }
    if (crowded) {
      return yieldCarrier();
    }
    if ((polls & (pollsPerRound - 1)) != 0) {
      Thread.onSpinWait();
      return true;
    }
    long now = System.nanoTime();
    spentNanos = spentNanos < 0 ? 0 : spentNanos + now - roundStartNanos;
    boolean virtual = Thread.currentThread().isVirtual();
    exhausted = spentNanos > (virtual ? BRIEF_NANOS : budgetNanos);
    roundStartNanos = exhausted || virtual ? now : yieldCore(now);
    if (exhausted && virtual) {
      countUnmount();
    }
    return !exhausted;
  }

  private void beginVirtualWait() {
    crowded = unmounted && UNMOUNTS.get() - unmountsSeen > CORES;
    unmounted = false;
    if (++waits % WAITS_PER_UNMOUNT == 0) {
      LockSupport.parkNanos(1000);
    }
  }

  /** Lets the other virtual threads run, after which the answer has often come with no wake-up. */
  @SuppressWarnings("ThreadPriorityCheck") // Only speed depends on the yield.
  private boolean yieldCarrier() {
    countUnmount();
    exhausted = polls > CROWDED_YIELDS;
    if (!exhausted) {
      Thread.yield();
    }
    return !exhausted;
  }

  private void countUnmount() {
    unmounted = true;
    unmountsSeen = UNMOUNTS.incrementAndGet();
  }

  /**
   * Yields, since the thread that we wait for may need this core, and returns the time. While
   * others take the core, polling on would only keep them waiting, and their time is not ours to
   * count.
   */
  @SuppressWarnings("ThreadPriorityCheck") // Only speed depends on the yield.
  private long yieldCore(long beforeNanos) {
    Thread.yield();
    long now = System.nanoTime();
    long away = now - beforeNanos;
    pollsPerRound = away > IDLE_YIELD_NANOS ? 1 : mostPollsPerRound;
    spentNanos += away > LONG_YIELD_NANOS ? away : Math.min(away, IDLE_YIELD_NANOS);
    return now;
  }
}
