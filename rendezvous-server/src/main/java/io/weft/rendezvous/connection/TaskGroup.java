package io.weft.rendezvous.connection;

import io.weft.internal.lifecycle.PeriodicTask;
import io.weft.internal.lifecycle.Threads;
import io.weft.spi.Deadline;
import java.io.Closeable;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** A group of threads and periodic tasks, which {@link #close} stops and waits for. */
public final class TaskGroup implements Closeable {
  /** Work that ends when its thread is interrupted. */
  public interface Task {
    void run() throws InterruptedException, InterruptedIOException;
  }

  /**
   * The JDK can lose a virtual thread that sleeps while the heap is full, and it then never ends.
   */
  private static final Duration STOP_TIMEOUT = Duration.ofSeconds(10);

  // Guarded by this.
  private final Set<Thread> running = new HashSet<>();
  private final List<PeriodicTask> periodic = new ArrayList<>();
  private boolean closed;

  /** Starts a task on a virtual thread, or returns false if the group is closed. */
  public synchronized boolean start(String name, Task task) {
    if (!closed) {
      running.add(Threads.startVirtual("weft-rendezvous-" + name, () -> run(task)));
    }
    return !closed;
  }

  /** Starts a task on a platform thread, and starts it again if memory runs out. */
  public synchronized void startLasting(String name, Task task) {
    Task retried = () -> Threads.runUntilInterrupted(task::run);
    if (!closed) {
      running.add(Threads.startDaemon("weft-rendezvous-" + name, () -> run(retried)));
    }
  }

  /** Starts a periodic task, unless the group is closed. */
  public synchronized void repeat(PeriodicTask task) {
    if (!closed) {
      periodic.add(task.start());
    }
  }

  private void run(Task task) {
    try {
      task.run();
    } catch (InterruptedException | InterruptedIOException closing) {
      // The rendezvous is closing.
    } finally {
      synchronized (this) {
        running.remove(Thread.currentThread());
      }
    }
  }

  @Override
  public void close() {
    List<Thread> threads;
    List<PeriodicTask> tasks;
    synchronized (this) {
      closed = true;
      threads = List.copyOf(running);
      tasks = List.copyOf(periodic);
    }
    threads.forEach(Thread::interrupt);
    Deadline deadline = Deadline.after(STOP_TIMEOUT);
    boolean interrupted = Thread.interrupted();
    threads.forEach(thread -> Threads.join(thread, Duration.ofNanos(deadline.remainingNanos())));
    tasks.forEach(task -> task.cancelAndWait(Duration.ofNanos(deadline.remainingNanos())));
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
