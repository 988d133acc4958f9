package io.weft.runtime.concurrent;

import io.weft.internal.poll.Spinner;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import java.util.ArrayDeque;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A queue that can be closed with a reason, and whose takers spin briefly before they sleep. */
public final class CloseableQueue<T> {
  // Guarded by this.
  private final ArrayDeque<T> items = new ArrayDeque<>(4);
  private @Nullable Supplier<? extends IOException> failure;
  private int sleepers;

  private volatile boolean changed;

  /** Adds an item, unless the queue is closed. */
  public synchronized boolean offer(T item) {
    if (failure != null) {
      return false;
    }
    items.add(item);
    signal();
    return true;
  }

  /** Puts back an item that its taker could not use, unless the queue is closed. */
  public synchronized boolean putBack(T item) {
    if (failure != null) {
      return false;
    }
    items.addFirst(item);
    signal();
    return true;
  }

  /** Takes no more items. Once those that are there have been taken, every take fails. */
  public synchronized void close(Supplier<? extends IOException> reason) {
    if (failure == null) {
      failure = reason;
    }
    signal();
  }

  /** Closes, and returns the items that were not taken. */
  public synchronized List<T> drain() {
    close(ClosedChannelException::new);
    List<T> left = List.copyOf(items);
    items.clear();
    return left;
  }

  private void signal() {
    changed = true;
    if (sleepers > 0) {
      notifyAll();
    }
  }

  public synchronized int size() {
    return items.size();
  }

  /** Returns the oldest item, or null if none came in time. */
  public @Nullable T take(Deadline deadline) throws IOException {
    return take(deadline, Clock.SYSTEM, Long.MAX_VALUE);
  }

  /** Does the same, and also gives up once {@code clock} has advanced by {@code nanos}. */
  public @Nullable T take(Deadline deadline, Clock clock, long nanos) throws IOException {
    Spinner spinner = Spinner.yielding();
    while (!changed && spinner.spin()) {
      // The spinner pauses.
    }
    synchronized (this) {
      long start = items.isEmpty() ? clock.nanos() : 0;
      while (items.isEmpty()) {
        if (failure != null) {
          throw failure.get();
        }
        long left = Math.min(deadline.remainingNanos(), nanos - (clock.nanos() - start));
        if (left <= 0) {
          return null;
        }
        sleepers++;
        try {
          clock.await(this, left);
        } finally {
          sleepers--;
        }
      }
      changed = items.size() > 1;
      return items.remove();
    }
  }
}
