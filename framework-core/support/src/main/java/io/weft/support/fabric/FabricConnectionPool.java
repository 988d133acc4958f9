package io.weft.support.fabric;

import java.io.Closeable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * The idle connections to one peer. A link that reuses one costs only a round trip and the proof.
 * The initiator of a connection numbers it, and is the end that offers it again.
 */
final class FabricConnectionPool implements Closeable {
  /** A connection, and the number by which both ends know it. */
  record Entry(FabricConnection connection, boolean own, long number) {}

  private static final int MAX_IDLE_EACH_WAY = 4;
  private static final Duration KEEP = Duration.ofSeconds(20);

  // Guarded by this, which comes before a worker's lock.
  private final List<Entry> idle = new ArrayList<>();
  private long lastNumber;
  private boolean closed;

  synchronized long nextNumber() {
    return ++lastNumber;
  }

  /** Returns a matching connection that both ends have kept, ready for a new link. */
  synchronized Optional<Entry> takeOwn(int ringBytes, Via via) {
    for (Entry entry : idle) {
      FabricConnection connection = entry.connection;
      if (entry.own
          && connection.slots.ringBytes() == ringBytes
          && connection.via == via
          && connection.renew()) {
        idle.remove(entry);
        return Optional.of(entry);
      }
    }
    return Optional.empty();
  }

  /**
   * Returns the connection that the peer offers again. Its last link may not have ended here yet.
   */
  synchronized Optional<Entry> takePeers(long number) {
    Optional<Entry> found =
        idle.stream().filter(entry -> !entry.own && entry.number == number).findAny();
    found.ifPresent(idle::remove);
    return found;
  }

  /** Takes back the connection of a closed link. */
  synchronized void release(Entry entry) {
    idle.removeIf(other -> other.connection.isDestroyed());
    boolean keep =
        !closed
            && idle.stream().filter(other -> other.own == entry.own).count() < MAX_IDLE_EACH_WAY;
    entry.connection.release(keep ? Optional.of(KEEP) : Optional.empty());
    if (keep) {
      idle.add(entry);
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    idle.forEach(entry -> entry.connection.release(Optional.empty()));
    idle.clear();
  }
}
