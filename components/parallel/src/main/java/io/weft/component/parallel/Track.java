package io.weft.component.parallel;

import java.net.ProtocolException;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * What one lane has been given and has not delivered, and how quick it has been. A socket takes
 * megabytes however slow its path is, so only the other end's receipts count.
 */
final class Track {
  /** Stands for the round trip, which even the smallest piece takes, as so many bytes of load. */
  private static final int BASE_LOAD_BYTES = 64 * 1024;

  /** A second for the smallest piece, so that lanes which have delivered are preferred. */
  private static final double UNPROVEN_NANOS_PER_BYTE = 1e9 / BASE_LOAD_BYTES;

  /** A piece on this lane, and the load that it joined, itself included. */
  private record Job(Piece piece, long givenNanos, long load) {}

  final long bit;

  private final ArrayDeque<Job> unsent = new ArrayDeque<>();
  private final ArrayDeque<Job> sent = new ArrayDeque<>();
  private long unsentBytes;
  private long sentBytes;
  private long settledBytes;
  private double nanosPerByte = UNPROVEN_NANOS_PER_BYTE;
  private boolean proven;
  private long usedNanos;

  Track(int lane) {
    this.bit = 1L << lane;
  }

  private long load() {
    return BASE_LOAD_BYTES + unsentBytes + sentBytes - settledBytes;
  }

  /** Returns how long the receipt for that many more bytes would take. */
  double expectedNanos(int bytes, long now) {
    Job oldest = sent.isEmpty() ? unsent.peek() : sent.peek();
    // A lane that has stopped gives no receipt to learn that from.
    double atLeast = oldest == null ? 0 : (double) (now - oldest.givenNanos()) / oldest.load();
    return Math.max(nanosPerByte, atLeast) * (load() + bytes);
  }

  void give(Piece piece, long now) {
    piece.lanes |= bit;
    piece.givenNanos = now;
    usedNanos = now;
    unsentBytes += piece.length;
    unsent.add(new Job(piece, now, load()));
  }

  /** Returns the next piece to send, if it has at most that many bytes. */
  @Nullable Piece take(int room) {
    while (!unsent.isEmpty() && unsent.peek().piece().delivered) {
      unsentBytes -= unsent.remove().piece().length;
    }
    if (unsent.isEmpty() || unsent.peek().piece().length > room) {
      return null;
    }
    Job job = unsent.remove();
    unsentBytes -= job.piece().length;
    sentBytes += job.piece().length;
    sent.add(job);
    return job.piece();
  }

  /**
   * Learns how many bytes of data the lane has delivered since it opened.
   *
   * @return the shortest time that a piece took, or {@link Long#MAX_VALUE} if none was completed
   */
  long receipt(long bytes, long now) throws ProtocolException {
    if (bytes > sentBytes) {
      throw new ProtocolException("the other end claims bytes that the lane never carried");
    }
    Job last = null;
    while (!sent.isEmpty() && settledBytes + sent.peek().piece().length <= bytes) {
      last = sent.remove();
      last.piece().delivered = true;
      settledBytes += last.piece().length;
    }
    if (last == null) {
      return Long.MAX_VALUE;
    }
    long took = Math.max(1, now - last.givenNanos());
    double sample = (double) took / last.load();
    nanosPerByte = proven ? (nanosPerByte + sample) / 2 : sample;
    proven = true;
    return took;
  }

  long unsentBytes() {
    return unsentBytes;
  }

  boolean idle() {
    return unsent.isEmpty() && sent.isEmpty();
  }

  boolean proven() {
    return proven;
  }

  long usedNanos() {
    return usedNanos;
  }
}
