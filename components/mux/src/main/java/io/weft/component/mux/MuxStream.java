package io.weft.component.mux;

import io.weft.internal.buffer.WakeupSlot;
import io.weft.spi.Direction;
import io.weft.spi.Link;
import io.weft.spi.Watch;
import io.weft.support.flow.Frames;
import io.weft.support.flow.Inbox;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * One stream of a {@link MuxSession}, with its own flow control. Lock order: this, then the inbox
 * or the frame queue.
 */
final class MuxStream implements Link {
  // Frames. The first number of each is that of its stream.
  /** The other end may send this many more bytes. */
  private static final int CREDIT = 1;

  /** The sender has run out of credit. */
  private static final int BLOCKED = 2;

  /** The sender is idle, and gives this much credit back. */
  private static final int YIELD = 3;

  private static final int END = 4;

  /** The acknowledgement of {@link #END}. */
  private static final int END_ACK = 5;

  /** The sender reads no more. Unless {@link #END} came before, its stream is broken. */
  private static final int CLOSE = 6;

  /**
   * What the initiator may send before it has heard of the acceptor's window, if the stream is
   * opened in band. Other bytes could overtake the message that opens it.
   */
  static final long EARLY_CREDIT = TicketBudget.SMALLEST_WINDOW;

  static final long MAX_CREDIT = 1L << 40;

  /** A shorter write may wait for the others of an event loop's round. It is one TLS record. */
  private static final int BULK_BYTES = 16 * 1024;

  final long number;
  final long firstWindow;
  final Inbox inbox;
  private final MuxSession session;
  private final TicketBudget budget;
  private final WakeupSlot writer = new WakeupSlot();
  private final Runnable onDequeued = this::dequeued;
  private final AtomicBoolean closed = new AtomicBoolean();
  private volatile boolean queued;

  // Guarded by this.
  private long credit;
  private long earlyCredit;
  private long firstCredit;
  private boolean idle;
  private boolean endAcknowledged;
  private @Nullable String failure;

  MuxStream(MuxSession session, long number, TicketBudget budget) throws IOException {
    this.session = session;
    this.number = number;
    this.budget = budget;
    this.firstWindow = budget.open();
    this.inbox = new Inbox(firstWindow, budget);
  }

  /** The first credit frame will bring the rest of the acceptor's first window. */
  synchronized void beginAsInitiator(long early) {
    credit = early;
    earlyCredit = early;
  }

  /** Sets the credit to the initiator's first window, and grants the rest of its own. */
  synchronized void beginAsAcceptor(long window, long early) {
    credit = window;
    firstCredit = window;
    if (firstWindow > early) {
      session.sendQueue.putUrgent(CREDIT, number, firstWindow - early);
    }
  }

  private synchronized void addCredit(long more) throws ProtocolException {
    if (more < 1 || more > MAX_CREDIT - credit) {
      throw new ProtocolException("the other end gave " + more + " bytes of credit");
    }
    credit += more;
    firstCredit = firstCredit > 0 ? firstCredit : earlyCredit + more;
    writer.ring();
  }

  /** Handles a control frame, on the thread that reads the link. Returns whether it has replied. */
  boolean receive(int type, long value) throws ProtocolException {
    switch (type) {
      case CREDIT -> addCredit(value);
      case BLOCKED -> {
        // Before that, the sender has only used up its early credit.
        if (inbox.received() >= firstWindow) {
          inbox.senderBlocked();
          return grant();
        }
      }
      case YIELD -> budget.release(inbox.reclaim(value));
      case END -> {
        if (!inbox.ended()) {
          session.sendQueue.putUrgent(END_ACK, number, 0);
          inbox.end();
          return true;
        }
      }
      case END_ACK -> {
        synchronized (this) {
          endAcknowledged = true;
        }
      }
      case CLOSE -> fail("the other end has closed it");
      default -> {}
    }
    return false;
  }

  synchronized void fail(String reason) {
    failure = failure != null ? failure : reason;
    inbox.fail(reason);
    writer.ring();
  }

  private boolean grant() {
    long granted = inbox.grant();
    if (granted > 0) {
      session.sendQueue.putUrgent(CREDIT, number, granted);
    }
    return granted > 0;
  }

  @Override
  public int read(ByteBuffer dst) throws IOException {
    int count = inbox.read(dst);
    if (count > 0 && grant()) {
      session.transport.sendSoon();
    }
    return count;
  }

  @Override
  public int write(ByteBuffer src) throws IOException {
    int count = putFrames(src);
    if (count >= BULK_BYTES) {
      session.transport.send();
    } else if (count > 0) {
      session.transport.sendSoon();
    }
    return count;
  }

  /** Puts what the transport has room for, or if that is nothing queues one frame. */
  private synchronized int putFrames(ByteBuffer src) throws IOException {
    checkNotFailed();
    int wanted = queued ? 0 : (int) Math.min(credit, src.remaining());
    if (wanted == 0) {
      return 0;
    }
    int count = 0;
    for (int length = 1; length > 0 && count < wanted; count += length) {
      length =
          session.sendQueue.tryPutData(
              number, src, Math.min(wanted - count, Frames.MAX_DATA_BYTES));
    }
    if (count == 0) {
      count = Math.min(wanted, Frames.MAX_DATA_BYTES);
      queued = true;
      session.sendQueue.queueData(number, src, count, onDequeued);
    }
    idle = false;
    credit -= count;
    if (credit == 0) {
      session.sendQueue.put(BLOCKED, number, 0);
    }
    return count;
  }

  private void dequeued() {
    queued = false;
    writer.ring();
  }

  /** Returns the extra credit of an idle stream, so that the other end can give it to busy ones. */
  synchronized void returnCreditIfIdle() {
    if (idle && firstCredit > 0 && credit > firstCredit && failure == null) {
      session.sendQueue.put(YIELD, number, credit - firstCredit);
      credit = firstCredit;
    }
    idle = true;
  }

  /** The transport sends what is left. */
  @Override
  public boolean flush() {
    return true;
  }

  @Override
  public void closeWrite() {
    session.sendQueue.put(END, number, 0);
    session.transport.sendSoon();
  }

  @Override
  public boolean linger() throws IOException {
    return confirmed();
  }

  @Override
  public synchronized boolean confirmed() throws IOException {
    if (!endAcknowledged) {
      checkNotFailed();
    }
    return endAcknowledged;
  }

  private void checkNotFailed() throws IOException {
    if (failure != null) {
      throw new IOException(failure);
    }
  }

  @Override
  public boolean ready(Direction direction, Watch watch) {
    session.transport.awaitedBy(watch);
    if (direction == Direction.READ) {
      return inbox.ready(watch);
    }
    writer.arm(watch);
    synchronized (this) {
      return failure != null || (credit > 0 && !queued);
    }
  }

  @Override
  public void close() {
    if (!closed.getAndSet(true)) {
      session.remove(this);
      budget.close(inbox.shut());
      session.sendQueue.put(CLOSE, number, 0);
      session.transport.sendSoon();
    }
  }
}
