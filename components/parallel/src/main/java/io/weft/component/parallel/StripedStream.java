package io.weft.component.parallel;

import io.weft.internal.buffer.WakeupSlot;
import io.weft.support.flow.Frames;
import io.weft.support.flow.Inbox;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One end of the parallel protocol, with no thread or link.
 *
 * <p>Data names its place in the stream, so it may travel on any lane, and on several. All else
 * that the other end must hear goes on every lane, so the stream depends on no single one. The end
 * of the stream counts as one more byte.
 *
 * <p>Lock order: this, then the inbox.
 */
final class StripedStream {
  // Frames, with their two numbers. Data has its offset and its length.
  /** How much has arrived with no gap, and up to where the other end may send. */
  static final int STATUS = 1;

  /** The length of the stream. */
  static final int END = 2;

  /** The offset at which the sender has run out of credit. */
  static final int BLOCKED = 3;

  /** How many bytes of data this lane has delivered. */
  static final int RECEIPT = 4;

  /** Lanes are numbered below this, so that a set of them is a {@code long}. */
  static final int LANE_NUMBERS = Long.SIZE;

  static final int FIRST_WINDOW_BYTES = 1 << 20;

  /** The room that {@link Lane#fill} needs beyond the data of a piece. */
  static final int OVERHEAD_BYTES = 5 * Frames.HEADER_BYTES;

  private static final long ALL_LANES = -1;

  /** How the sending goes. The round trip is 0 until it is known. */
  record Progress(long confirmed, long unconfirmed, long roundTripNanos) {}

  final Inbox inbox;
  final WakeupSlot writer = new WakeupSlot();

  // Guarded by this.
  private final LaneScheduler scheduler;
  private final Reassembly reassembly;
  private long blockedAt;
  private boolean ended;
  private boolean endConfirmed;
  private long announcedLimit = FIRST_WINDOW_BYTES;
  private boolean announcedEnd;
  private long due;
  private @Nullable String failure;

  StripedStream(long bufferBytes, LongSupplier clock) {
    inbox = new Inbox(FIRST_WINDOW_BYTES, window -> Math.clamp(bufferBytes - window, 0, window));
    scheduler = new LaneScheduler(FIRST_WINDOW_BYTES, bufferBytes, clock);
    reassembly = new Reassembly(inbox);
  }

  synchronized Lane newLane(int number) {
    Lane lane = new Lane(new LaneQueue(number));
    scheduler.add(lane.queue);
    writer.ring();
    return lane;
  }

  synchronized int write(ByteBuffer src) throws IOException {
    checkWhole();
    int count = scheduler.write(src);
    if (scheduler.outOfCredit() && blockedAt < scheduler.written()) {
      blockedAt = scheduler.written();
      due = ALL_LANES;
    }
    if (count > 0) {
      notifyAll();
    }
    return count;
  }

  synchronized boolean writable() {
    return failure != null || scheduler.writable();
  }

  synchronized void end() {
    ended = true;
    due = ALL_LANES;
  }

  /** Returns whether the other end has all of the stream, and its end. */
  synchronized boolean confirmed() throws IOException {
    if (!endConfirmed) {
      checkWhole();
    }
    return endConfirmed;
  }

  private void checkWhole() throws IOException {
    if (failure != null) {
      throw new IOException(failure);
    }
  }

  /** Ends the sending. */
  synchronized void fail(String reason) {
    failure = failure != null ? failure : reason;
    scheduler.status(scheduler.written(), 0);
    writer.ring();
  }

  /** Lets time have its effect: what is overdue is sent again, and lanes change places. */
  synchronized void tick() {
    scheduler.retransmitOverdue();
    writer.ring();
  }

  /** Returns a bit for each lane that has got something to send since the last call. */
  synchronized long takeDue() {
    inbox.grant();
    boolean news = inbox.limit() != announcedLimit || inbox.ended() != announcedEnd;
    announcedLimit = inbox.limit();
    announcedEnd = inbox.ended();
    long lanes = due | scheduler.takeAssigned() | (news ? ALL_LANES : 0);
    due = 0;
    return lanes;
  }

  synchronized Progress progress() {
    long confirmed = scheduler.confirmed();
    return new Progress(confirmed, scheduler.written() - confirmed, scheduler.roundTripNanos());
  }

  /** Waits until more than that many bytes are on their way. */
  synchronized void awaitUnconfirmed(long bytes) throws InterruptedException {
    while (scheduler.written() - scheduler.confirmed() <= bytes) {
      wait();
    }
  }

  /** Returns the memory that bytes take which have overtaken others. */
  synchronized long earlyBytes() {
    return reassembly.heldBytes();
  }

  /** What has been said on one lane. */
  final class Lane implements Frames.Handler {
    // Guarded by the stripes.
    private final LaneQueue queue;
    private long received;
    private long toldReceived;
    private long toldLimit = FIRST_WINDOW_BYTES;
    private long toldBlockedAt;
    private boolean toldEnd;
    private boolean toldEndArrived;

    private Lane(LaneQueue queue) {
      this.queue = queue;
    }

    /** Adds the frames that are due, and as many pieces as fit. */
    void fill(ByteBuffer dst) {
      synchronized (StripedStream.this) {
        if (received > toldReceived
            || inbox.limit() > toldLimit
            || inbox.ended() != toldEndArrived) {
          toldReceived = received;
          toldLimit = inbox.limit();
          toldEndArrived = inbox.ended();
          Frames.put(dst, STATUS, inbox.received() + (toldEndArrived ? 1 : 0), toldLimit);
          Frames.put(dst, RECEIPT, received, 0);
        }
        if (blockedAt > toldBlockedAt) {
          toldBlockedAt = blockedAt;
          Frames.put(dst, BLOCKED, blockedAt, 0);
        }
        if (ended && !toldEnd) {
          toldEnd = true;
          Frames.put(dst, END, scheduler.written(), 0);
        }
        if (queue.unsentBytes() > 0) {
          scheduler.fill(queue, dst);
          writer.ring();
        }
      }
    }

    /** Returns how many bytes of data wait for {@link #fill}. */
    long unsent() {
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
          case STATUS -> {
            if (first > scheduler.written() + (ended ? 1 : 0)) {
              throw new ProtocolException("the other end claims bytes that were never sent");
            }
            endConfirmed |= first > scheduler.written();
            scheduler.status(first, second);
            writer.ring();
          }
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

    /** Leaves its work to the other lanes. */
    void remove() {
      synchronized (StripedStream.this) {
        scheduler.remove(queue);
        writer.ring();
      }
    }
  }
}
