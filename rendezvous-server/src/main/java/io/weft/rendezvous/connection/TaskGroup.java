package io.weft.rendezvous.connection;

import io.weft.internal.lifecycle.Threads;
import io.weft.spi.Deadline;
import java.io.Closeable;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** A group of virtual threads, which {@link #close} interrupts and joins. */
public final class TaskGroup implements Closeable {
  /** Work that ends when its thread is interrupted. */
  public interface Task {
    void run() throws InterruptedException, InterruptedIOException;
  }

  /**
   * The JDK can lose a virtual thread that wakes while the heap is full, and it then never ends.
   */
  private static final Duration STOP_TIMEOUT = Duration.ofSeconds(10);

  // Guarded by this.
  private final Set<Thread> running = new HashSet<>();
  private boolean closed;

  /** Starts a task, or returns false if the group is closed. */
  public synchronized boolean start(String name, Task task) {
    if (!closed) {
      running.add(Threads.startVirtual("weft-rendezvous-" + name, () -> run(task)));
    }
    return !closed;
  }

  /** Runs an action again and again, with a pause before each run. */
  public void repeat(String name, Duration pause, Runnable action) {
    Task loop =
        () -> {
          while (true) {
            Thread.sleep(pause);
            action.run();
          }
        };
    start(name, () -> Threads.retryIfOutOfMemory(() -> runUntilInterrupted(loop)));
  }

  private static void runUntilInterrupted(Task task) {
    try {
      task.run();
    } catch (InterruptedException | InterruptedIOException closing) {
      // The rendezvous is closing.
    }
  }

  private void run(Task task) {
    try {
      runUntilInterrupted(task);
    } finally {
      synchronized (this) {
        running.remove(Thread.currentThread());
      }
    }
  }

  @Override
  public void close() {
    List<Thread> threads;
    synchronized (this) {
      closed = true;
      threads = List.copyOf(running);
    }
    threads.forEach(Thread::interrupt);
    Deadline deadline = Deadline.after(STOP_TIMEOUT);
    boolean interrupted = Thread.interrupted();
    threads.forEach(thread -> Threads.join(thread, Duration.ofNanos(deadline.remainingNanos())));
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
