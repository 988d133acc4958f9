package io.weft.component.parallel;

import io.weft.internal.buffer.ByteQueue;
import io.weft.support.flow.Frames;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The sending half of a striped stream. Each piece goes to the lane that should deliver it first,
 * and to another as well if it is overdue. For one thread at a time.
 */
final class LaneScheduler {
  /** Bounds the bookkeeping of both ends when writes are tiny. */
  static final int MAX_PIECES = 16 * 1024;

  /** What may wait for one lane: enough to keep it busy until the writer runs again. */
  private static final int BACKLOG_BYTES = 128 * 1024;

  /** After this much a lane that is being passed over gets a copy, to show what it can do now. */
  private static final int BYTES_PER_PROBE = 2 << 20;

  /** A shorter delay is a thread that waits for its turn on a core. */
  private static final long GRACE_NANOS = 20_000_000;

  /** Equal lanes differ this much by chance. It is under the 2 at which a piece is overdue. */
  private static final double TOLERANCE = 1.5;

  private final long bufferBytes;
  private final LongSupplier clock;
  private final List<LaneQueue> queues = new ArrayList<>();
  private final ByteQueue bytes = new ByteQueue();
  private final ArrayDeque<Piece> pieces = new ArrayDeque<>();
  private long written;
  private long limit;
  private long probedAt;
  private long roundTripNanos = Long.MAX_VALUE;
  private long assignedLanes;

  /** The size of the last piece that was not taken, since the best lane depends on it. */
  private int refusedBytes = 1;

  LaneScheduler(long firstCredit, long bufferBytes, LongSupplier clock) {
    this.limit = firstCredit;
    this.bufferBytes = bufferBytes;
    this.clock = clock;
  }

  void add(LaneQueue queue) {
    queues.add(queue);
  }

  /** Gives to the other lanes what this one alone had. */
  void remove(LaneQueue queue) {
    queues.remove(queue);
    for (Piece piece : pieces) {
      piece.lanes &= ~queue.bit;
    }
    retransmitOverdue();
  }

  /** Takes one piece from {@code src}, and returns its length. */
  int write(ByteBuffer src) {
    long now = clock.getAsLong();
    int length = (int) Math.min(room(), src.remaining());
    LaneQueue queue = chooseLane(length, now);
    if (queue == null) {
      refusedBytes = Math.min(Frames.MAX_DATA_BYTES, src.remaining());
      return 0;
    }
    Piece piece = new Piece(written, length);
    bytes.put(src, piece.length);
    written = piece.end();
    pieces.add(piece);
    assign(queue, piece, now);
    probe(piece, now);
    return piece.length;
  }

  boolean writable() {
    return chooseLane((int) Math.min(room(), refusedBytes), clock.getAsLong()) != null;
  }

  /** The best lane is waited for if it is full, unless one that has room is nearly as good. */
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

  private long room() {
    return Math.min(Frames.MAX_DATA_BYTES, Math.min(limit - written, bufferBytes - bytes.size()));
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

  /** Measures lanes with copies, for which the reader need not wait. */
  private void probe(Piece piece, long now) {
    LaneQueue stalest = null;
    for (LaneQueue queue : queues) {
      if (queue.idle() && !queue.measured()) {
        assign(queue, piece, now);
      } else if (queue.idle() && (stalest == null || queue.usedNanos() - stalest.usedNanos() < 0)) {
        stalest = queue;
      }
    }
    if (stalest != null && written - probedAt >= BYTES_PER_PROBE) {
      probedAt = written;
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

  /** Returns a bit for each lane that has been given something since the last call. */
  long takeAssigned() {
    long lanes = assignedLanes;
    assignedLanes = 0;
    return lanes;
  }

  /** Adds as many of a lane's data frames as fit. */
  void fill(LaneQueue queue, ByteBuffer dst) {
    for (Piece piece; (piece = queue.take(dst.remaining() - Frames.HEADER_BYTES)) != null; ) {
      Frames.put(dst, Frames.DATA, piece.offset, piece.length);
      bytes.copy(piece.offset - confirmed(), dst, piece.length);
    }
  }

  void receipt(LaneQueue queue, long laneBytes) throws ProtocolException {
    roundTripNanos = Math.min(roundTripNanos, queue.receipt(laneBytes, clock.getAsLong()));
  }

  /** Learns how much has arrived with no gap, and up to where the other end has room. */
  void status(long arrived, long newLimit) {
    while (!pieces.isEmpty() && pieces.peek().end() <= arrived) {
      Piece piece = pieces.remove();
      piece.delivered = true;
      bytes.drop(piece.length);
    }
    limit = Math.max(limit, newLimit);
  }

  long written() {
    return written;
  }

  long confirmed() {
    return written - bytes.size();
  }

  boolean outOfCredit() {
    return written == limit;
  }

  /** Returns the shortest time that a receipt has taken, or 0 if none has come. */
  long roundTripNanos() {
    return roundTripNanos == Long.MAX_VALUE ? 0 : roundTripNanos;
  }
}
