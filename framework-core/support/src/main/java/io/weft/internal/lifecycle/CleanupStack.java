package io.weft.internal.lifecycle;

import static java.util.Objects.requireNonNull;

import java.io.Closeable;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Closes resources in the reverse of the order in which they were added. A failure to close one is
 * logged, and the rest are still closed. It is thread-safe, and holds no lock while it closes them.
 */
public final class CleanupStack implements Closeable {
  // Guarded by this.
  private final List<AutoCloseable> resources = new ArrayList<>();
  private boolean closed;

  /** Adds a clean-up step, or runs it now if this stack is closed. */
  public void add(AutoCloseable step) {
    synchronized (this) {
      if (!closed) {
        resources.add(step);
        return;
      }
    }
    Resources.closeQuietly(step);
  }

  /** Adds a resource as {@link #add} does, and returns it. */
  public <T extends AutoCloseable> T own(T resource) {
    add(resource);
    return resource;
  }

  /** Runs work on a new virtual thread, which is interrupted if this stack closes first. */
  public void startThread(String name, Runnable work) {
    AtomicReference<@Nullable Closeable> stopper = new AtomicReference<>();
    Runnable task =
        () -> {
          try {
            work.run();
          } finally {
            disown(requireNonNull(stopper.get()));
          }
        };
    Thread thread = Thread.ofVirtual().name(name).unstarted(task);
    stopper.set(own(thread::interrupt));
    thread.start();
  }

  /** Removes a resource without closing it. */
  public synchronized void disown(AutoCloseable resource) {
    resources.remove(resource);
  }

  @Override
  public void close() {
    List<AutoCloseable> closing;
    synchronized (this) {
      closed = true;
      if (resources.isEmpty()) {
        return;
      }
      closing = List.copyOf(resources);
      resources.clear();
    }
    closing.reversed().forEach(Resources::closeQuietly);
  }
}
