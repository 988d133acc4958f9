package io.weft.component.parallel;

import java.net.ProtocolException;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * One lane's unsent and unacknowledged pieces, and an estimate of its speed. A socket accepts
 * megabytes however slow its path is, so the estimate uses only the other end's receipts.
 */
final class LaneQueue {
  /** Models the round trip, which even the smallest piece takes, as this many bytes of load. */
  private static final int BASE_LOAD_BYTES = 64 * 1024;

  /** A second for the smallest piece, so that lanes which have delivered are preferred. */
  private static final double UNMEASURED_NANOS_PER_BYTE = 1e9 / BASE_LOAD_BYTES;

  /** A piece on this lane, with the lane's load just after it was added. */
  private record Assignment(Piece piece, long assignedNanos, long load) {}

  final long bit;

  private final ArrayDeque<Assignment> unsent = new ArrayDeque<>();
  private final ArrayDeque<Assignment> sent = new ArrayDeque<>();
  private long unsentBytes;
  private long sentBytes;
  private long acknowledgedBytes;
  private double nanosPerByte = UNMEASURED_NANOS_PER_BYTE;
  private boolean measured;
  private long usedNanos;

  LaneQueue(int lane) {
    this.bit = 1L << lane;
  }

  private long load() {
    return BASE_LOAD_BYTES + unsentBytes + sentBytes - acknowledgedBytes;
  }

  /** Returns how long the receipt for that many more bytes would take. */
  double expectedNanos(int bytes, long now) {
    Assignment oldest = sent.isEmpty() ? unsent.peek() : sent.peek();
    // A stalled lane sends no receipt, so the age of its oldest piece bounds the estimate.
    double atLeast = oldest == null ? 0 : (double) (now - oldest.assignedNanos()) / oldest.load();
    return Math.max(nanosPerByte, atLeast) * (load() + bytes);
  }

  void assign(Piece piece, long now) {
    piece.lanes |= bit;
    piece.assignedNanos = now;
    usedNanos = now;
    unsentBytes += piece.length;
    unsent.add(new Assignment(piece, now, load()));
  }

  /** Returns the next piece to send, if it has at most that many bytes. */
  @Nullable Piece take(int room) {
    while (!unsent.isEmpty() && unsent.peek().piece().delivered) {
      unsentBytes -= unsent.remove().piece().length;
    }
    if (unsent.isEmpty() || unsent.peek().piece().length > room) {
      return null;
    }
    Assignment assignment = unsent.remove();
    unsentBytes -= assignment.piece().length;
    sentBytes += assignment.piece().length;
    sent.add(assignment);
    return assignment.piece();
  }

  /**
   * Handles a receipt for the bytes of data that the lane has delivered since it opened.
   *
   * @return the shortest time that a piece took, or {@link Long#MAX_VALUE} if none was completed
   */
  long receipt(long bytes, long now) throws ProtocolException {
    if (bytes > sentBytes) {
      throw new ProtocolException("the other end acknowledged bytes that the lane never carried");
    }
    Assignment last = null;
    while (!sent.isEmpty() && acknowledgedBytes + sent.peek().piece().length <= bytes) {
      last = sent.remove();
      last.piece().delivered = true;
      acknowledgedBytes += last.piece().length;
    }
    if (last == null) {
      return Long.MAX_VALUE;
    }
    long took = Math.max(1, now - last.assignedNanos());
    double sample = (double) took / last.load();
    nanosPerByte = measured ? (nanosPerByte + sample) / 2 : sample;
    measured = true;
    return took;
  }

  long unsentBytes() {
    return unsentBytes;
  }

  boolean idle() {
    return unsent.isEmpty() && sent.isEmpty();
  }

  boolean measured() {
    return measured;
  }

  long usedNanos() {
    return usedNanos;
  }
}
