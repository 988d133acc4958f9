package io.weft.rendezvous.session;

import static io.weft.rendezvous.connection.EventLog.LOG;

import io.weft.internal.lifecycle.Threads;
import io.weft.internal.text.Text;
import io.weft.rendezvous.connection.LimitValue;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.SequencedSet;

/**
 * Bounds the connections that have not completed their handshake and first request. Each is known
 * by its thread.
 *
 * <p>When the set is full and handshakes are completing, new connections wait: an eviction would
 * waste work, and under overload no handshake would finish. When none completes, the oldest is
 * evicted, so that silent connections cannot lock others out.
 */
public final class PendingHandshakes {
  private static final int SMALLEST_CAPACITY = 8;

  /** Long enough that a steady flood does not use up the descriptors again and again. */
  private static final Duration SHRUNK_FOR = Duration.ofSeconds(10);

  /** For this long after a handshake has completed, none is evicted to make room. */
  private static final Duration EVICTION_DELAY = Duration.ofMillis(500);

  private static final Duration WARNING_INTERVAL = Duration.ofMinutes(1);

  private final LimitValue limit;
  private final int fullCapacity;
  private final Duration evictionDelay;

  // Guarded by this.
  private final SequencedSet<Thread> waiting = new LinkedHashSet<>();
  private int shrunkCapacity;
  private Deadline shrunkUntil = Deadline.after(Duration.ZERO);
  private Deadline evictionAllowed = Deadline.after(Duration.ZERO);
  private Deadline nextWarning = Deadline.after(Duration.ZERO);

  public PendingHandshakes(LimitValue limit) {
    this(limit, EVICTION_DELAY);
  }

  PendingHandshakes(LimitValue limit, Duration evictionDelay) {
    this.evictionDelay = evictionDelay;
    this.limit = limit;
    this.fullCapacity = (int) limit.number();
  }

  /** Waits until there is room, or until the oldest may be evicted to make some. */
  synchronized void awaitRoom() throws InterruptedIOException {
    try {
      while (waiting.size() >= capacity() && !evictionAllowed.expired()) {
        wait(evictionAllowed.timeoutMillis());
      }
    } catch (InterruptedException e) {
      throw Threads.interrupted();
    }
  }

  private int capacity() {
    return shrunkUntil.expired() ? fullCapacity : shrunkCapacity;
  }

  /** Adds the calling thread, which is interrupted if it is evicted. */
  synchronized void add() {
    if (waiting.size() >= fullCapacity && nextWarning.expired()) {
      nextWarning = Deadline.after(WARNING_INTERVAL);
      LOG.warn(limit.explain("dropping the oldest unfinished handshakes"));
    }
    evictDownTo(capacity() - 1);
    waiting.add(Thread.currentThread());
  }

  /** Marks the calling thread's handshake as complete. Returns false if it has been evicted. */
  synchronized boolean complete() {
    evictionAllowed = Deadline.after(evictionDelay);
    return remove();
  }

  /** Removes the calling thread, and returns whether it was pending. */
  synchronized boolean remove() {
    notifyAll();
    return waiting.remove(Thread.currentThread());
  }

  /** Lowers the capacity for a while, because the process has run out of file descriptors. */
  synchronized void shrink(IOException shortage) {
    if (shrunkUntil.expired()) {
      LOG.warn(
          "cannot take more connections: "
              + Text.reason(shortage)
              + "; dropping the oldest unfinished handshakes. Raise the limit with ulimit -n");
    }
    shrunkCapacity = Math.min(fullCapacity, Math.max(SMALLEST_CAPACITY, waiting.size() / 4));
    shrunkUntil = Deadline.after(SHRUNK_FOR);
    evictDownTo(shrunkCapacity);
  }

  private void evictDownTo(int size) {
    while (waiting.size() > size) {
      waiting.removeFirst().interrupt();
    }
  }
}
