package io.weft.rendezvous;

import io.weft.spi.Deadline;
import io.weft.support.Text;
import java.io.IOException;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.SequencedSet;

/**
 * The threads of the connections that have yet to say who they are. A real client leaves within
 * milliseconds, so when it is full the oldest is evicted, and silent ones cannot keep others out.
 */
final class Lobby {
  private static final int SMALLEST_CAPACITY = 8;

  /** Long enough that a steady flood does not use up the descriptors again and again. */
  private static final Duration SHRUNK_FOR = Duration.ofSeconds(10);

  private static final Duration BETWEEN_WARNINGS = Duration.ofMinutes(1);

  private final Limits limits;
  private final int fullCapacity;

  // Guarded by this.
  private final SequencedSet<Thread> waiting = new LinkedHashSet<>();
  private int shrunkCapacity;
  private Deadline shrunkUntil = Deadline.after(Duration.ZERO);
  private Deadline nextWarning = Deadline.after(Duration.ZERO);

  Lobby(Limits limits) {
    this.limits = limits;
    this.fullCapacity = (int) limits.get(Limit.HANDSHAKES);
  }

  /** Starts a connection's thread, which is interrupted if it is evicted. */
  synchronized void start(Thread thread) {
    if (waiting.size() >= fullCapacity && nextWarning.expired()) {
      nextWarning = Deadline.after(BETWEEN_WARNINGS);
      Log.warning(limits.explain("dropping the oldest unfinished handshakes", Limit.HANDSHAKES));
    }
    evictDownTo((shrunkUntil.expired() ? fullCapacity : shrunkCapacity) - 1);
    waiting.add(thread);
    thread.start();
  }

  /** Takes the calling thread out, and returns false if it has been evicted. */
  synchronized boolean leave() {
    return waiting.remove(Thread.currentThread());
  }

  /** Frees descriptors, and keeps them free for a while, because the process has run out. */
  synchronized void shrink(IOException shortage) {
    if (shrunkUntil.expired()) {
      Log.warning(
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
