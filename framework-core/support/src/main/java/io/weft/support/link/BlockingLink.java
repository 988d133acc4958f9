package io.weft.support.link;

import io.weft.Poller;
import io.weft.internal.lifecycle.Resources;
import io.weft.internal.lifecycle.Threads;
import io.weft.spi.Deadline;
import io.weft.spi.Link;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Makes a {@link Link} safe for any threads, and gives it blocking calls and an orderly close. The
 * caller's thread runs the whole stack, with no allocation.
 *
 * <p>A timeout throws {@link SocketTimeoutException} and an interrupt {@link
 * InterruptedIOException}; both leave the link usable. Lock order: the read lock, then the write
 * lock.
 */
public final class BlockingLink implements Closeable {
  /** The timeout of a call that waits for progress without limit. */
  public static final long NO_TIMEOUT = LinkDirection.NO_TIMEOUT;

  /** How long a link that is being closed waits for a peer that makes no progress. */
  public static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(30);

  private static final long FIRST_PAUSE_NANOS = 100_000;
  private static final long LONGEST_PAUSE_NANOS = 50_000_000;

  final LinkState state;
  final ReadDirection reader;
  final WriteDirection writer;

  private final CompletableFuture<Boolean> released = new CompletableFuture<>();
  private volatile boolean releasing;
  private volatile boolean endSent;

  /**
   * Takes over {@code link}.
   *
   * @param label starts the message of each failure, as in "the connection with a.lyon"
   */
  public BlockingLink(Link link, String label) {
    state = new LinkState(link, label);
    reader = new ReadDirection(state);
    writer = new WriteDirection(state);
  }

  /** Converts a connection's timeout, where zero means none, for the calls that take one. */
  public static long timeoutNanos(Duration timeout) {
    if (timeout.isNegative()) {
      throw new IllegalArgumentException("a timeout cannot be negative: " + timeout);
    }
    return timeout.isZero() ? NO_TIMEOUT : TimeUnit.NANOSECONDS.convert(timeout);
  }

  /** Waits for at least one byte, and returns how many were read, or -1 at the clean end. */
  public int read(ByteBuffer dst, Deadline deadline) throws IOException {
    return reader.read(dst, deadline, NO_TIMEOUT);
  }

  /** Reads as {@link #read(ByteBuffer, Deadline)} does, but waits at most that long. */
  public int read(ByteBuffer dst, Deadline deadline, long timeoutNanos) throws IOException {
    return reader.read(dst, deadline, timeoutNanos);
  }

  /** Fills {@code dst}, or throws {@link EOFException} if the stream ends first. */
  public void readFully(ByteBuffer dst, Deadline deadline) throws IOException {
    while (dst.hasRemaining()) {
      if (read(dst, deadline) < 0) {
        throw new EOFException(state.label + " was closed by the other end");
      }
    }
  }

  /** Writes and flushes all of {@code src}. */
  public void write(ByteBuffer src, Deadline deadline) throws IOException {
    writer.write(src, deadline, NO_TIMEOUT);
  }

  /** Writes and flushes all of {@code src}, but waits at most that long without progress. */
  public void write(ByteBuffer src, Deadline deadline, long timeoutNanos) throws IOException {
    writer.write(src, deadline, timeoutNanos);
  }

  /** Sends the clean end of the stream, after any write that is under way. */
  public void closeWrite(Deadline deadline, long timeoutNanos) throws IOException {
    writer.closeWrite(deadline, timeoutNanos);
  }

  /** Reads what has arrived: 0 if nothing has, or if another thread is reading. */
  public int tryRead(ByteBuffer dst) throws IOException {
    return reader.tryRead(dst);
  }

  /** Writes what fits: 0 if nothing does, or if another thread is writing. */
  public int tryWrite(ByteBuffer src) throws IOException {
    return writer.tryWrite(src);
  }

  /** Wakes a write that is waiting for room, so that it tries again. Any thread may call it. */
  public void retryWrite() {
    writer.wake();
  }

  /** Makes writes fail with that reason from now on. Reads go on. Any thread may call it. */
  public void refuseWrites(String reason) {
    writer.refusal = reason;
    writer.wake();
  }

  /** Sends what was held back, and tells whether that was all. */
  public boolean tryFlush() throws IOException {
    return writer.tryFlush();
  }

  /** Queues the clean end of the stream, which {@link #tryFlush} sends. */
  public void queueEnd() throws IOException {
    writer.queueEnd();
  }

  /**
   * Announces a write that will be made later. No clean end is sent until {@link #endPendingWrite}.
   */
  public void beginPendingWrite() {
    writer.pendingWrites.incrementAndGet();
  }

  /** Reports that a pending write has returned or thrown. */
  public void endPendingWrite() {
    writer.pendingWrites.decrementAndGet();
  }

  /** Adds this link to a poller, with an interest in reading. It can be in one poller at a time. */
  public <T> Poller.Key register(LinkPoller<T> poller, T attachment) {
    return poller.register(state, reader, writer, attachment);
  }

  /** Returns false once this end has begun to close. */
  public boolean isOpen() {
    return !state.closed.get();
  }

  /** Completes when the link has been closed or detached. */
  public CompletableFuture<Boolean> released() {
    return released;
  }

  /** Returns how many bytes have been taken from the link. While a read runs it may be too low. */
  public long received() {
    return reader.received;
  }

  /** Tells whether the clean end has been taken from the link. */
  public boolean inputEnded() {
    return reader.ended;
  }

  /**
   * Takes what has arrived into memory, where later reads find it even if the link then breaks. It
   * does nothing while another thread is reading.
   *
   * @param maxBytes the most to hold unread
   */
  public void readAhead(long maxBytes) throws IOException {
    reader.readAhead(maxBytes);
  }

  /** Returns how many bytes {@link #readAhead} holds. */
  public long bytesAhead() {
    return reader.bytesAhead();
  }

  /**
   * Ends the owner's calls but keeps the link, for a caller that sees to the delivery itself and
   * then calls {@link #close}.
   *
   * @param reason with which those calls fail, or null if the owner itself is closing
   */
  public ClosingLink beginClose(@Nullable String reason) {
    if (reason == null) {
      state.failureReason = null;
    } else {
      setFailureReason(reason);
    }
    markClosed();
    return new ClosingLink(state, reader, writer);
  }

  /**
   * Closes so that the peer reads all that was written, and then a clean end; or an error, if a
   * write was left unfinished. What cannot be done at once goes on in the background, until the
   * peer has closed too. Nobody learns of a failure, so a connection does not end this way.
   */
  public void finish() {
    state.failureReason = null;
    if (markClosed()) {
      if (finishStep(0)) {
        close();
      } else {
        Threads.startVirtual("weft-finish", this::finishInBackground);
      }
    }
  }

  private void finishInBackground() {
    Deadline deadline = Deadline.after(CLOSE_TIMEOUT);
    for (long pauseNanos = FIRST_PAUSE_NANOS;
        !releasing && !deadline.expired() && !finishStep(pauseNanos);
        pauseNanos = Math.min(2 * pauseNanos, LONGEST_PAUSE_NANOS)) {
      if (endSent) {
        LockSupport.parkNanos(pauseNanos);
      }
    }
    close();
  }

  /** Returns true when there is nothing more to wait for. */
  private boolean finishStep(long pauseNanos) {
    LinkDirection.lockBoth(reader, writer);
    try {
      Link link = state.link;
      if (link == null || writer.isCutShort()) {
        return true;
      }
      endSent = writer.sendRest(link, true);
      boolean quiet = link.linger();
      if (!endSent && pauseNanos > 0) {
        writer.sleep(link, pauseNanos);
      }
      return endSent && quiet;
    } catch (IOException | RuntimeException noCleanEndIsPossible) {
      return true;
    } finally {
      LinkDirection.unlockBoth(reader, writer);
    }
  }

  /** Sets the message for the calls that an imminent failure will end. */
  public void setFailureReason(String reason) {
    if (isOpen()) {
      state.failureReason = reason;
    }
  }

  /**
   * Closes the link while its owner may be using it. Calls fail with that reason until the owner
   * closes it too.
   */
  public void abort(String reason) {
    setFailureReason(reason);
    release();
  }

  /** Closes at once. Unless the end of the stream has been sent, the peer's reads fail. */
  @Override
  public void close() {
    state.failureReason = null;
    release();
  }

  /** Closes at once, and leaves the reason with which the owner's calls fail as it is. */
  public void release() {
    release(Resources::closeQuietly);
  }

  /** Gives the link back, open, to a caller that needed blocking calls only to set it up. */
  public Link detach() throws ClosedChannelException {
    return release(_ -> {}).orElseThrow(ClosedChannelException::new);
  }

  /**
   * Returns this as a plain link for another to use. It fails, and wakes its user, once this is
   * closed.
   */
  @SuppressWarnings("FutureReturnValueIgnored") // Waking does not throw.
  public Link lend() {
    BorrowedLink lent = new BorrowedLink(reader, writer, this::close);
    released.thenRun(lent::wakeBorrower);
    return lent;
  }

  /**
   * Returns the link inside one that was {@linkplain #lend lent}, if it has that type. Calls on it
   * pass no lock and may come after the close, so the type must allow both.
   */
  public static <T> Optional<T> unwrap(Link lent, Class<T> type) {
    Link inner = lent instanceof BorrowedLink borrowed ? borrowed.inner() : lent;
    return Optional.ofNullable(inner).filter(type::isInstance).map(type::cast);
  }

  private Optional<Link> release(Consumer<Link> disposal) {
    releasing = true;
    markClosed();
    Link link;
    LinkDirection.lockBoth(reader, writer);
    try {
      link = state.link;
      state.link = null;
      // The selectors go first: a channel that one still holds would not really close.
      reader.closeSelector();
      writer.closeSelector();
      reader.dropAhead();
    } finally {
      LinkDirection.unlockBoth(reader, writer);
    }
    if (link != null) {
      disposal.accept(link);
      state.notifyReleased();
      released.complete(true);
    }
    return Optional.ofNullable(link);
  }

  private boolean markClosed() {
    boolean first = state.closed.compareAndSet(false, true);
    reader.wake();
    writer.wake();
    return first;
  }
}
