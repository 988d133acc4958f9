package io.weft.internal.lifecycle;

import io.weft.internal.log.Log;
import io.weft.spi.Deadline;
import java.time.Duration;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/**
 * The platform thread behind {@link PeriodicTask}, which exists only while it has tasks. Unlike the
 * JDK's scheduled executor, it waits and reschedules without allocating.
 */
final class TimerThread {
  private static final Log LOG = Log.named("io.weft");

  /** The schedule of one task. */
  static final class Entry {
    private final Runnable action;
    private final long pauseNanos;
    private final boolean repeats;

    // Guarded by the timer.
    private long dueNanos;
    private boolean added;
    private boolean removed;

    Entry(long pauseNanos, boolean repeats, Runnable action) {
      this.repeats = repeats;
      this.pauseNanos = pauseNanos;
      this.action = action;
    }
  }

  private final String name;

  // Guarded by this. A running entry stays in the queue, which so has room to reschedule it.
  private final PriorityQueue<Entry> queue =
      new PriorityQueue<>((a, b) -> Long.signum(a.dueNanos - b.dueNanos));
  private @Nullable Entry running;
  private @Nullable Thread thread;

  TimerThread(String name) {
    this.name = name;
  }

  synchronized void add(Entry entry) {
    if (entry.added || entry.removed) {
      return;
    }
    if (thread == null) {
      Runnable loop = this::runAll;
      thread =
          Thread.ofPlatform()
              .daemon()
              .name(name)
              .inheritInheritableThreadLocals(false)
              .start(() -> Threads.retryIfOutOfMemory(loop));
    }
    entry.dueNanos = System.nanoTime() + entry.pauseNanos;
    queue.add(entry);
    entry.added = true;
    if (entry.equals(queue.peek())) {
      notifyAll();
    }
  }

  synchronized void remove(Entry entry) {
    entry.removed = true;
    if (queue.remove(entry) && queue.isEmpty()) {
      notifyAll();
    }
  }

  synchronized void awaitRun(Entry entry, Duration timeout) {
    Deadline deadline = Deadline.after(timeout);
    try {
      while (entry.equals(running)
          && !Thread.currentThread().equals(thread)
          && !deadline.expired()) {
        wait(deadline.timeoutMillis());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void runAll() {
    for (Entry due; (due = awaitNext()) != null; ) {
      try {
        due.action.run();
      } catch (OutOfMemoryError e) {
        throw e; // The thread pauses, and then goes on with the next task.
      } catch (RuntimeException | Error e) {
        LOG.error("a periodic task failed, and will run again", e);
      } finally {
        reschedule(due);
      }
    }
  }

  /** Returns null if there are no more tasks. The next one then starts a new thread. */
  private synchronized @Nullable Entry awaitNext() {
    for (Entry next; (next = queue.peek()) != null; ) {
      long leftNanos = next.dueNanos - System.nanoTime();
      if (leftNanos <= 0) {
        running = next;
        return next;
      }
      try {
        wait(leftNanos / 1_000_000 + 1);
      } catch (InterruptedException ignored) {
        // Only cancelling ends a task.
      }
    }
    thread = null;
    return null;
  }

  private synchronized void reschedule(Entry entry) {
    running = null;
    if (entry.removed) {
      notifyAll();
    } else {
      queue.remove(entry);
      if (entry.repeats) {
        entry.dueNanos = System.nanoTime() + entry.pauseNanos;
        queue.add(entry);
      }
    }
  }
}
