package io.weft.rendezvous;

import java.io.Closeable;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Virtual threads that end with their owner. */
final class Tasks implements Closeable {
  // Guarded by this.
  private final Set<Thread> running = new HashSet<>();
  private boolean closed;

  /** Starts a task that ends when it is interrupted, and tells whether it did: not once closed. */
  synchronized boolean start(String name, Runnable task) {
    if (!closed) {
      running.add(Thread.ofVirtual().name("weft-rendezvous-" + name).start(() -> run(task)));
    }
    return !closed;
  }

  private void run(Runnable task) {
    try {
      task.run();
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
    threads.forEach(Threads::join);
  }
}
