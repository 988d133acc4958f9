package io.weft.component.parallel;

import io.weft.support.flow.Frames;
import java.net.ProtocolException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Cuts a stream into pieces and assigns each to the lane that is expected to deliver it first. An
 * overdue piece is retransmitted on another lane. Not thread-safe.
 */
final class LaneScheduler {
  /** Bounds the bookkeeping of both ends when writes are tiny. */
  static final int MAX_PIECES = 16 * 1024;

  /** The most unsent bytes of one lane: enough to keep it busy until the writer runs again. */
  private static final int BACKLOG_BYTES = 128 * 1024;

  /** After this many bytes the longest-idle lane gets a duplicate piece, to measure it again. */
  private static final int BYTES_PER_PROBE = 2 << 20;

  /** A shorter delay is put down to thread scheduling, and causes no retransmission. */
  private static final long GRACE_NANOS = 20_000_000;

  /** Equal lanes differ this much by chance. It is under the 2 at which a piece is overdue. */
  private static final double TOLERANCE = 1.5;

  private final LongSupplier clock;
  private final List<LaneQueue> queues = new ArrayList<>();
  private final ArrayDeque<Piece> pieces = new ArrayDeque<>();
  private long probedAt;
  private long roundTripNanos = Long.MAX_VALUE;
  private long assignedLanes;

  /** The size of the last piece that was refused, since the best lane depends on it. */
  private int refusedBytes = 1;

  LaneScheduler(LongSupplier clock) {
    this.clock = clock;
  }

  void add(LaneQueue queue) {
    queues.add(queue);
  }

  /** Removes a lane, and reassigns the pieces that no other lane has. */
  void remove(LaneQueue queue) {
    queues.remove(queue);
    for (Piece piece : pieces) {
      piece.lanes &= ~queue.bit;
    }
    retransmitOverdue();
  }

  /** Schedules one piece, within the stream's {@code room}. Returns its length, or 0. */
  int schedule(long offset, int wanted, long room) {
    long now = clock.getAsLong();
    int fullLength = Math.min(Frames.MAX_DATA_BYTES, wanted);
    int length = (int) Math.min(room, fullLength);
    LaneQueue queue = chooseLane(length, now);
    if (queue == null) {
      refusedBytes = fullLength;
      return 0;
    }
    Piece piece = new Piece(offset, length);
    pieces.add(piece);
    assign(queue, piece, now);
    probe(piece, now);
    return length;
  }

  boolean canSchedule(long room) {
    return chooseLane((int) Math.min(room, refusedBytes), clock.getAsLong()) != null;
  }

  /** Returns null to wait for the best lane if it is full, unless another is nearly as good. */
  private @Nullable LaneQueue chooseLane(int length, long now) {
    LaneQueue best = length > 0 && pieces.size() < MAX_PIECES ? quickest(length, 0, now) : null;
    long full = 0;
    for (LaneQueue queue : queues) {
      full |= queue.unsentBytes() < BACKLOG_BYTES ? 0 : queue.bit;
    }
    if (best == null || (best.bit & full) == 0) {
      return best;
    }
    LaneQueue next = quickest(length, full, now);
    double latest = TOLERANCE * best.expectedNanos(length, now);
    return next != null && next.expectedNanos(length, now) < latest ? next : null;
  }

  private @Nullable LaneQueue quickest(int length, long excluded, long now) {
    LaneQueue best = null;
    double soonest = Double.POSITIVE_INFINITY;
    for (LaneQueue queue : queues) {
      double nanos = queue.expectedNanos(length, now);
      if ((queue.bit & excluded) == 0 && nanos < soonest) {
        best = queue;
        soonest = nanos;
      }
    }
    return best;
  }

  /** Measures idle lanes with duplicates, so that a slow lane does not delay the reader. */
  private void probe(Piece piece, long now) {
    LaneQueue stalest = null;
    for (LaneQueue queue : queues) {
      if (queue.idle() && !queue.measured()) {
        assign(queue, piece, now);
      } else if (queue.idle() && (stalest == null || queue.usedNanos() - stalest.usedNanos() < 0)) {
        stalest = queue;
      }
    }
    if (stalest != null && piece.end() - probedAt >= BYTES_PER_PROBE) {
      probedAt = piece.end();
      assign(stalest, piece, now);
    }
  }

  /** Sends again each piece that has taken twice as long as another lane would need for it. */
  void retransmitOverdue() {
    long now = clock.getAsLong();
    for (Piece piece : pieces) {
      long lateNanos = now - piece.assignedNanos - GRACE_NANOS;
      boolean unassigned = piece.lanes == 0;
      LaneQueue other =
          !piece.delivered && (unassigned || lateNanos > 0)
              ? quickest(piece.length, piece.lanes, now)
              : null;
      if (other != null && (unassigned || lateNanos > 2 * other.expectedNanos(piece.length, now))) {
        assign(other, piece, now);
      }
    }
  }

  private void assign(LaneQueue queue, Piece piece, long now) {
    queue.assign(piece, now);
    assignedLanes |= queue.bit;
  }

  /** Returns a bit for each lane that has been assigned a piece since the last call. */
  long takeAssigned() {
    long lanes = assignedLanes;
    assignedLanes = 0;
    return lanes;
  }

  void receipt(LaneQueue queue, long laneBytes) throws ProtocolException {
    roundTripNanos = Math.min(roundTripNanos, queue.receipt(laneBytes, clock.getAsLong()));
  }

  /**
   * Forgets the pieces that end by {@code received}. Returns the offset that must still be kept.
   */
  long release(long received) {
    while (!pieces.isEmpty() && pieces.peek().end() <= received) {
      pieces.remove().delivered = true;
    }
    return pieces.isEmpty() ? received : Math.min(received, pieces.peek().offset);
  }

  /** Returns the shortest time that a receipt has taken, or 0 if none has come. */
  long roundTripNanos() {
    return roundTripNanos == Long.MAX_VALUE ? 0 : roundTripNanos;
  }
}
