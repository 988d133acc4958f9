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

  private static final long MAX_CREDIT = 1L << 40;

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

  /** Sets the initial credit, which is the other end's first window. */
  synchronized void begin(long window) throws ProtocolException {
    firstCredit = window;
    addCredit(window);
  }

  private synchronized void addCredit(long more) throws ProtocolException {
    if (more < 1 || more > MAX_CREDIT - credit) {
      throw new ProtocolException("the other end gave " + more + " bytes of credit");
    }
    credit += more;
    writer.ring();
  }

  /** Handles a control frame, on the thread that reads the shared link. */
  void receive(int type, long value) throws ProtocolException {
    switch (type) {
      case CREDIT -> addCredit(value);
      case BLOCKED -> {
        inbox.senderBlocked();
        grant();
      }
      case YIELD -> budget.release(inbox.reclaim(value));
      case END -> {
        if (!inbox.ended()) {
          session.sendQueue.putUrgent(END_ACK, number, 0);
          inbox.end();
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
    if (count == 0 && session.receive()) {
      count = inbox.read(dst);
    }
    if (count > 0 && grant()) {
      session.send();
    }
    return count;
  }

  @Override
  public int write(ByteBuffer src) throws IOException {
    int count;
    synchronized (this) {
      checkNotFailed();
      count = queued ? 0 : (int) Math.min(credit, Math.min(src.remaining(), Frames.MAX_DATA_BYTES));
      if (count == 0) {
        return 0;
      }
      idle = false;
      queued = true;
      credit -= count;
      session.sendQueue.putData(number, src, count, onDequeued);
      if (credit == 0) {
        session.sendQueue.put(BLOCKED, number, 0);
      }
    }
    session.send();
    return count;
  }

  private void dequeued() {
    queued = false;
    writer.ring();
  }

  /** Returns the extra credit of an idle stream, so that the other end can give it to busy ones. */
  synchronized void returnCreditIfIdle() {
    if (idle && credit > firstCredit && failure == null) {
      session.sendQueue.put(YIELD, number, credit - firstCredit);
      credit = firstCredit;
    }
    idle = true;
  }

  /** The session's own threads send what is left. */
  @Override
  public boolean flush() {
    return true;
  }

  @Override
  public void closeWrite() {
    session.sendQueue.put(END, number, 0);
    session.send();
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
      session.send();
    }
  }
}
