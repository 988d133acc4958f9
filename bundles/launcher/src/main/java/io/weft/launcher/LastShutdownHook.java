package io.weft.launcher;

import static java.util.Objects.requireNonNull;

import io.weft.spi.Deadline;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A shutdown hook that does its work after all the others have ended.
 *
 * <p>The JDK offers no order and no list of hooks. But its exiting thread starts them one by one,
 * and then joins them in the same order. So the earlier ones have ended when it joins this one, and
 * the later ones are the threads that existed before this one was started, and began to run after.
 */
abstract class LastShutdownHook extends Thread {
  private static final String NAME = "weft-exit";
  private static final long POLL_NANOS = 500_000;

  /** In case a thread that never ends was started at just that moment, and passes for a hook. */
  private static final Duration LATER_HOOKS_TIMEOUT = Duration.ofMinutes(10);

  // Written before this thread starts.
  private @Nullable Thread exiting;
  private long firstNewId;
  private Set<Thread> runningBefore = Set.of();

  LastShutdownHook() {
    super(NAME);
  }

  abstract void runLast(boolean bySignal);

  /** Is called by the exiting thread. */
  @Override
  public final void start() {
    exiting = currentThread();
    firstNewId = new Thread(() -> {}).threadId();
    runningBefore = Set.copyOf(runningThreads());
    super.start();
  }

  @Override
  public final void run() {
    Thread starter = requireNonNull(exiting);
    while (starter.getState() != State.WAITING) {
      LockSupport.parkNanos(POLL_NANOS);
    }
    List<Thread> later = runningThreads().stream().filter(this::isLaterHook).toList();
    // Twice, since the end of another hook can give one false answer.
    for (int answers = 0; answers < 2; answers = isJoinedBy(starter) ? answers + 1 : 0) {
      LockSupport.parkNanos(POLL_NANOS);
    }
    Deadline deadline = Deadline.after(LATER_HOOKS_TIMEOUT);
    try {
      for (Thread hook : later) {
        hook.join(deadline.timeoutMillis());
      }
    } catch (InterruptedException e) {
      // The work must be done all the same.
    }
    // The JDK runs each signal's handler on a thread such as "SIGTERM handler".
    runLast(starter.getName().startsWith("SIG"));
  }

  /** The hook of a copy of Weft in another class loader would wait for this one. */
  private boolean isLaterHook(Thread thread) {
    return thread.threadId() < firstNewId
        && !runningBefore.contains(thread)
        && !thread.getName().equals(NAME)
        && !isBackgroundThread(thread);
  }

  /**
   * These are started at any moment, such as while a program exits during the framework's start.
   * They end only after this hook's work, so waiting for one would be a deadlock. The JDK's own,
   * such as its timers and pollers, are subclasses in {@code java.base}, which has no such hook.
   */
  static boolean isBackgroundThread(Thread thread) {
    String name = thread.getName();
    Class<?> type = thread.getClass();
    return (type != Thread.class && type.getModule().equals(Thread.class.getModule()))
        || (thread.isDaemon() && (name.startsWith("weft-") || name.startsWith("Felix")));
  }

  /** A joiner waits on this thread's monitor. Once notified, it blocks until that is released. */
  private synchronized boolean isJoinedBy(Thread joiner) {
    boolean waiting = joiner.getState() == State.WAITING;
    notifyAll();
    return waiting && joiner.getState() == State.BLOCKED;
  }

  private static List<Thread> runningThreads() {
    ThreadGroup root = currentThread().getThreadGroup();
    while (root.getParent() != null) {
      root = root.getParent();
    }
    for (int capacity = 256; ; capacity *= 2) {
      Thread[] threads = new Thread[capacity];
      int count = root.enumerate(threads);
      if (count < capacity) {
        return Arrays.asList(threads).subList(0, count);
      }
    }
  }
}
