package io.weft.component.parallel;

import io.weft.internal.stream.ReliableStream;
import io.weft.support.flow.Frames;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.function.LongSupplier;

/**
 * One end of the parallel protocol: a reliable stream whose data is striped over lanes.
 *
 * <p>Data may travel on any lane, and on several. New credit, the end and its acknowledgement, and
 * blocked frames are sent on every lane, so the stream depends on no single one.
 */
final class StripedStream extends ReliableStream {
  /** The frame that acknowledges the bytes of data that one lane has delivered. */
  static final int RECEIPT = 4;

  /** Lanes are numbered below this, so that a set of them is a {@code long}. */
  static final int LANE_NUMBERS = Long.SIZE;

  static final int FIRST_WINDOW_BYTES = 1 << 20;

  private static final long ALL_LANES = -1;

  /** The sender's counters. The round trip is 0 until it is known. */
  record Progress(long confirmed, long unconfirmed, long roundTripNanos) {}

  private final LaneScheduler scheduler;
  private final Reassembly reassembly = new Reassembly(inbox);
  private long blockedAt;
  private long announcedLimit = FIRST_WINDOW_BYTES;
  private boolean announcedEnd;

  /** A bit for each lane that has control frames to send. */
  private long due;

  StripedStream(long bufferBytes, LongSupplier clock) {
    super(FIRST_WINDOW_BYTES, bufferBytes);
    scheduler = new LaneScheduler(clock);
  }

  synchronized Lane newLane(int number) {
    Lane lane = new Lane(new LaneQueue(number));
    scheduler.add(lane.queue);
    writer.ring();
    return lane;
  }

  @Override
  protected int schedule(int wanted) {
    int count = scheduler.schedule(written(), wanted, writeLimit() - written());
    if (written() + count == sendLimit() && blockedAt < sendLimit()) {
      blockedAt = sendLimit();
      due = ALL_LANES;
    }
    if (count > 0) {
      notifyAll();
    }
    return count;
  }

  @Override
  protected boolean canSchedule() {
    return scheduler.canSchedule(writeLimit() - written());
  }

  @Override
  protected long release(long received) {
    return scheduler.release(received);
  }

  @Override
  public synchronized void end() {
    super.end();
    due = ALL_LANES;
  }

  /** Retransmits overdue pieces, and wakes the writer, since the best lane may have changed. */
  synchronized void tick() {
    scheduler.retransmitOverdue();
    writer.ring();
  }

  /** Returns a bit for each lane that has had frames become due since the last call. */
  synchronized long takeDue() {
    inbox.grant();
    boolean changed = inbox.limit() != announcedLimit || inbox.ended() != announcedEnd;
    announcedLimit = inbox.limit();
    announcedEnd = inbox.ended();
    long lanes = due | scheduler.takeAssigned() | (changed ? ALL_LANES : 0);
    due = 0;
    return lanes;
  }

  synchronized Progress progress() {
    return new Progress(acknowledged(), bufferedBytes(), scheduler.roundTripNanos());
  }

  /** Waits until more than that many bytes are unacknowledged. */
  synchronized void awaitUnconfirmed(long bytes) throws InterruptedException {
    while (bufferedBytes() <= bytes) {
      wait();
    }
  }

  /** Returns the memory that out-of-order bytes take. */
  synchronized long earlyBytes() {
    return reassembly.heldBytes();
  }

  /** The stream's state on one lane. */
  final class Lane extends Channel {
    private final LaneQueue queue;
    private long received;
    private long receiptSent;
    private boolean endAcknowledgementSent;

    private Lane(LaneQueue queue) {
      this.queue = queue;
    }

    @Override
    public void fill(ByteBuffer dst) {
      synchronized (StripedStream.this) {
        if (received > receiptSent || hasNewCredit() || inbox.ended() != endAcknowledgementSent) {
          receiptSent = received;
          endAcknowledgementSent = inbox.ended();
          putStatus(dst);
          Frames.put(dst, RECEIPT, received, 0);
        }
        putBlockedOnce(dst, blockedAt);
        putEndOnce(dst);
        if (queue.unsentBytes() > 0) {
          for (Piece piece; (piece = queue.take(dst.remaining() - Frames.HEADER_BYTES)) != null; ) {
            putData(dst, piece.offset, piece.length);
          }
          writer.ring();
        }
      }
    }

    @Override
    public long unsent() {
      synchronized (StripedStream.this) {
        return queue.unsentBytes();
      }
    }

    @Override
    public void data(long offset, int before, ByteBuffer piece) throws ProtocolException {
      synchronized (StripedStream.this) {
        reassembly.put(offset + before, piece);
      }
    }

    @Override
    public void dataEnded(int length) {
      synchronized (StripedStream.this) {
        received += length;
        due |= queue.bit;
      }
    }

    @Override
    public void frame(int type, long first, long second) throws ProtocolException {
      synchronized (StripedStream.this) {
        switch (type) {
          case STATUS -> acknowledge(first, second);
          case RECEIPT -> {
            scheduler.receipt(queue, first);
            writer.ring();
          }
          case END -> reassembly.end(first);
          case BLOCKED -> reassembly.blocked(first);
          default -> {}
        }
      }
    }

    /** Removes this lane, and reassigns its undelivered pieces to the others. */
    void remove() {
      synchronized (StripedStream.this) {
        scheduler.remove(queue);
        writer.ring();
      }
    }
  }
}
