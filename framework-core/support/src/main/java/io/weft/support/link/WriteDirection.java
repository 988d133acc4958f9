package io.weft.support.link;

import io.weft.internal.buffer.BorrowingLink;
import io.weft.spi.Deadline;
import io.weft.spi.Direction;
import io.weft.spi.Link;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The write side of a {@link BlockingLink}. It tracks unfinished writes, so that a truncated stream
 * never gets a clean end.
 */
final class WriteDirection extends LinkDirection {
  private static final Duration TIME_TO_RETURN_ON_CLOSE = Duration.ofMillis(200);
  private static final long TAKE_BACK_PAUSE_NANOS = 200_000;

  /** Writes that have been accepted from the application, and will be made later. */
  final AtomicInteger pendingWrites = new AtomicInteger();

  /** Bytes that the link has taken. */
  long written;

  /** Why the peer takes no more, if that is known before the link shows it. */
  volatile @Nullable String refusal;

  private volatile boolean endWanted;
  private boolean ended;
  private boolean unflushed;

  /** Whether the last blocking write left bytes behind. */
  private boolean cutShort;

  WriteDirection(LinkState state) {
    super(Direction.WRITE, state);
  }

  void write(ByteBuffer src, Deadline deadline, long timeoutNanos) throws IOException {
    enter(deadline, timeoutNanos);
    BorrowingLink borrower =
        state.link instanceof BorrowingLink link
                && src.isDirect()
                && deadline == Deadline.NONE
                && timeoutNanos == NO_TIMEOUT
            ? link
            : null;
    boolean flushed = false;
    try {
      while (src.hasRemaining()) {
        if (writeOnce(src, borrower) > 0) {
          progress();
        } else {
          pause(deadline, timeoutNanos);
        }
      }
      flush(deadline, timeoutNanos);
      flushed = true;
    } finally {
      try {
        if (borrower != null && !flushed) {
          takeBack(borrower);
        }
      } finally {
        cutShort = src.hasRemaining() && !ended;
        leave();
      }
    }
  }

  /**
   * Waits for the buffer of a write that is ending early. An interrupt must leave the link usable,
   * so only a close cuts this short. The link's own detection of a dead peer bounds it.
   */
  private void takeBack(BorrowingLink borrower) {
    boolean interrupted = false;
    Deadline patience = Deadline.NONE;
    while (borrower.isBorrowing()) {
      if (state.closed.get()) {
        patience = patience.atMost(TIME_TO_RETURN_ON_CLOSE);
      }
      if (patience.expired()) {
        borrower.revoke();
      }
      interrupted |= Thread.interrupted();
      LockSupport.parkNanos(TAKE_BACK_PAUSE_NANOS);
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  void closeWrite(Deadline deadline, long timeoutNanos) throws IOException {
    enter(deadline, timeoutNanos);
    try {
      end(link());
      flush(deadline, timeoutNanos);
    } finally {
      leave();
    }
  }

  private void flush(Deadline deadline, long timeoutNanos) throws IOException {
    while (!flushOnce(link())) {
      pause(deadline, timeoutNanos);
    }
  }

  int tryWrite(ByteBuffer src) throws IOException {
    if (!tryEnter()) {
      return 0;
    }
    try {
      if (endWanted) {
        throw shutDown();
      }
      int count = writeOnce(src, null);
      cutShort &= src.hasRemaining();
      return count;
    } finally {
      leave();
    }
  }

  void queueEnd() throws IOException {
    endWanted = true;
    tryFlush();
  }

  boolean tryFlush() throws IOException {
    if (!tryEnter()) {
      return false;
    }
    try {
      if (pendingWrites.get() > 0) {
        return false;
      }
      if (endWanted) {
        end(link());
      }
      return flushOnce(link());
    } finally {
      leave();
    }
  }

  boolean isShutDown() {
    return ended || endWanted;
  }

  /** Tells whether a write was left unfinished, so that there can be no clean end. */
  boolean isCutShort() {
    return !ended && (cutShort || pendingWrites.get() > 0);
  }

  /** Sends more of the output of a link that is closing, and returns whether all is sent. */
  boolean sendRest(Link link, boolean withEnd) throws IOException {
    checkNotFailed();
    if (withEnd) {
      end(link);
    }
    return flushOnce(link);
  }

  private int writeOnce(ByteBuffer src, @Nullable BorrowingLink borrower) throws IOException {
    Link link = link();
    if (ended) {
      throw shutDown();
    }
    if (!src.hasRemaining()) {
      return 0;
    }
    String reason = refusal;
    if (reason != null) {
      throw fail(new IOException(reason));
    }
    unflushed = true;
    try {
      int count = borrower == null ? link.write(src) : borrower.borrow(src);
      written += count;
      return count;
    } catch (IOException | RuntimeException | LinkageError e) {
      throw fail(e);
    }
  }

  private boolean flushOnce(Link link) throws IOException {
    try {
      boolean done = link.flush();
      unflushed &= !done;
      return done;
    } catch (IOException | RuntimeException | LinkageError e) {
      failUnlessOnlyTheEndIsLost(e);
      return true;
    }
  }

  private void end(Link link) throws IOException {
    if (!ended) {
      ended = true;
      try {
        link.closeWrite();
      } catch (IOException | RuntimeException | LinkageError e) {
        failUnlessOnlyTheEndIsLost(e);
      }
    }
  }

  /** A peer may answer and close before it has read the end. If it broke instead, a read tells. */
  private void failUnlessOnlyTheEndIsLost(Throwable cause) throws IOException {
    if (unflushed || !ended) {
      throw fail(cause);
    }
  }

  private IOException shutDown() {
    return new IOException(state.label + ": the output is shut down");
  }
}
