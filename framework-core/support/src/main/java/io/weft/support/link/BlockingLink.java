package io.weft.support.link;

import io.weft.spi.Deadline;
import io.weft.spi.Direction;
import io.weft.spi.Link;
import io.weft.spi.Watch;
import io.weft.support.Resources;
import io.weft.support.Text;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Makes a {@link Link} safe for any threads, and gives it blocking calls and an orderly close. The
 * caller's thread runs the whole stack, with no allocation.
 *
 * <p>A timeout throws {@link SocketTimeoutException} and an interrupt {@link
 * InterruptedIOException}; both leave the link usable. Lock order: the reader's turn, then the
 * writer's.
 */
public final class BlockingLink implements Closeable {
  /** The patience of a call that waits for progress without limit. */
  public static final long PATIENT = Long.MAX_VALUE;

  /** How long {@link #finish} waits for room to send the last bytes. */
  public static final Duration FLUSH_LIMIT = Duration.ofSeconds(30);

  private static final Duration LINGER_LIMIT = Duration.ofSeconds(10);
  private static final long LONGEST_NAP_NANOS = 50_000_000;

  /** Told of calls that a poller did not prompt, which may change what is ready. */
  interface Observer {
    void touched(Direction direction);

    void closed();
  }

  private final String label;
  private final Lane reader = new Lane(Direction.READ);
  private final Lane writer = new Lane(Direction.WRITE);
  private final AtomicReference<@Nullable Observer> observer = new AtomicReference<>();
  private final CompletableFuture<Boolean> flushed = new CompletableFuture<>();
  private final CompletableFuture<Boolean> released = new CompletableFuture<>();
  private final AtomicBoolean closed = new AtomicBoolean();
  private volatile boolean aborted;
  private volatile @Nullable String closeReason;

  /** Null once released. Read under either turn, and written under both. */
  private @Nullable Link link;

  // Guarded by the writer's turn.
  private boolean outputEnded;
  private boolean unflushed;
  private boolean cutShort;

  /**
   * Takes over {@code link}.
   *
   * @param label starts the message of each failure, as in "connection to a.lyon"
   */
  public BlockingLink(Link link, String label) {
    this.link = link;
    this.label = label;
  }

  /** Waits for at least one byte, and returns how many were read, or -1 at the clean end. */
  public int read(ByteBuffer dst, Deadline deadline) throws IOException {
    return read(dst, deadline, PATIENT);
  }

  /** Reads as {@link #read(ByteBuffer, Deadline)} does, but waits at most that long. */
  public int read(ByteBuffer dst, Deadline deadline, long patienceNanos) throws IOException {
    reader.enter(deadline, patienceNanos);
    try {
      reader.progress();
      int count;
      while ((count = readOnce(dst)) == 0 && dst.hasRemaining()) {
        reader.pause(usable(reader), deadline, patienceNanos);
      }
      return count;
    } finally {
      leave(reader, Direction.READ);
    }
  }

  /** Fills {@code dst}, or throws {@link EOFException} if the stream ends first. */
  public void readFully(ByteBuffer dst, Deadline deadline) throws IOException {
    while (dst.hasRemaining()) {
      if (read(dst, deadline) < 0) {
        throw new EOFException(label + " was closed by the other end");
      }
    }
  }

  /** Writes and flushes all of {@code src}. */
  public void write(ByteBuffer src, Deadline deadline) throws IOException {
    write(src, deadline, PATIENT);
  }

  /** Writes and flushes all of {@code src}, but waits at most that long without progress. */
  public void write(ByteBuffer src, Deadline deadline, long patienceNanos) throws IOException {
    writer.enter(deadline, patienceNanos);
    try {
      writer.progress();
      while (src.hasRemaining()) {
        if (writeOnce(src) > 0) {
          writer.progress();
        } else {
          writer.pause(usable(writer), deadline, patienceNanos);
        }
      }
      while (!flushOnce()) {
        writer.pause(usable(writer), deadline, patienceNanos);
      }
    } catch (ClosedChannelException e) {
      cutShort |= src.hasRemaining();
      throw e;
    } finally {
      leave(writer, Direction.WRITE);
    }
  }

  /** Sends the clean end of the stream, after any write that is under way. */
  public void closeWrite(Deadline deadline, long patienceNanos) throws IOException {
    writer.enter(deadline, patienceNanos);
    try {
      endOutput(usable(writer));
      write(ByteBuffer.allocate(0), deadline, patienceNanos);
    } finally {
      writer.turn.unlock();
    }
  }

  /** Reads what has arrived: 0 if nothing has, or if another thread is reading. */
  public int tryRead(ByteBuffer dst) throws IOException {
    if (!tryEnter(reader)) {
      return 0;
    }
    try {
      return readOnce(dst);
    } finally {
      leave(reader, Direction.READ);
    }
  }

  /** Writes what fits: 0 if nothing does, or if another thread is writing. */
  public int tryWrite(ByteBuffer src) throws IOException {
    if (!tryEnter(writer)) {
      return 0;
    }
    try {
      return writeOnce(src);
    } finally {
      leave(writer, Direction.WRITE);
    }
  }

  /** Sends what was held back, and tells whether that was all. */
  public boolean tryFlush() throws IOException {
    if (!tryEnter(writer)) {
      return false;
    }
    try {
      return flushOnce();
    } finally {
      leave(writer, Direction.WRITE);
    }
  }

  /** Queues the clean end of the stream, which {@link #tryFlush} sends. */
  public void queueEnd() throws IOException {
    writer.enter(Deadline.NONE, PATIENT);
    try {
      endOutput(usable(writer));
      flushOnce();
    } finally {
      leave(writer, Direction.WRITE);
    }
  }

  /** As {@link Link#ready}. A link that is broken, closed or in use is ready. */
  boolean ready(Direction direction, Watch watch) {
    Lane lane = direction == Direction.READ ? reader : writer;
    if (!lane.turn.tryLock()) {
      return true;
    }
    try {
      return usable(lane).ready(direction, watch);
    } catch (IOException reportedByTheNextCall) {
      return true;
    } finally {
      lane.turn.unlock();
    }
  }

  private int readOnce(ByteBuffer dst) throws IOException {
    Link current = usable(reader);
    if (dst.isReadOnly()) {
      throw new IllegalArgumentException("cannot read into a read-only buffer");
    }
    try {
      return dst.hasRemaining() ? current.read(dst) : 0;
    } catch (IOException | RuntimeException e) {
      throw reader.fail(broken(e), e);
    }
  }

  private int writeOnce(ByteBuffer src) throws IOException {
    Link current = usable(writer);
    if (outputEnded) {
      throw new IOException(label + ": the output is shut down");
    }
    try {
      unflushed |= src.hasRemaining();
      return src.hasRemaining() ? current.write(src) : 0;
    } catch (IOException | RuntimeException e) {
      throw writer.fail(broken(e), e);
    }
  }

  private boolean flushOnce() throws IOException {
    Link current = usable(writer);
    try {
      boolean done = current.flush();
      unflushed &= !done;
      return done;
    } catch (IOException | RuntimeException e) {
      failUnlessOnlyTheEndIsLost(e);
      return true;
    }
  }

  private void endOutput(Link current) throws IOException {
    if (!outputEnded) {
      outputEnded = true;
      try {
        current.closeWrite();
      } catch (IOException | RuntimeException e) {
        failUnlessOnlyTheEndIsLost(e);
      }
    }
  }

  /** A peer may answer and close before it has read the end. If it broke instead, a read tells. */
  private void failUnlessOnlyTheEndIsLost(Exception cause) throws IOException {
    if (unflushed || !outputEnded) {
      throw writer.fail(broken(cause), cause);
    }
  }

  private String broken(Throwable cause) {
    String known = closeReason;
    return label + (known != null ? ": " + known : " broke: " + Text.reason(cause));
  }

  private Link usable(Lane lane) throws IOException {
    Link current = link;
    if (closed.get() || current == null) {
      throw closedException();
    }
    lane.checkWhole();
    return current;
  }

  private IOException closedException() {
    String reason = closeReason;
    return reason == null ? new ClosedChannelException() : new IOException(label + ": " + reason);
  }

  private boolean tryEnter(Lane lane) throws IOException {
    if (closed.get()) {
      throw closedException();
    }
    return lane.turn.tryLock();
  }

  private void leave(Lane lane, Direction direction) {
    lane.turn.unlock();
    Observer current = observer.get();
    if (current != null) {
      current.touched(direction);
    }
  }

  boolean observe(@Nullable Observer expected, @Nullable Observer next) {
    return observer.compareAndSet(expected, next);
  }

  /** Returns false once this end has begun to close. */
  public boolean isOpen() {
    return !closed.get();
  }

  /** Returns whether it was aborted under its owner, who has not closed it since. */
  boolean failed() {
    return closeReason != null;
  }

  /** Completes when {@link #finish} has sent the end of the stream, or the link is released. */
  public CompletableFuture<Boolean> flushed() {
    return flushed;
  }

  /** Completes when the link has been closed or detached. */
  public CompletableFuture<Boolean> released() {
    return released;
  }

  /**
   * Closes so that the peer reads all that was written, and then a clean end. It does not wait:
   * what cannot be done at once goes on in the background, for a bounded time.
   */
  public void finish() {
    closeReason = null;
    if (markClosed()) {
      if (exclusively(() -> finishStep(0))) {
        close();
      } else {
        Thread.ofVirtual().name("weft-finish").start(this::finishSlowly);
      }
    }
  }

  private void finishSlowly() {
    Deadline flushBy = Deadline.after(FLUSH_LIMIT);
    Deadline lingerBy = Deadline.NONE;
    for (long nap = 100_000; !aborted; nap = Math.min(2 * nap, LONGEST_NAP_NANOS)) {
      long napNanos = nap;
      if (exclusively(() -> finishStep(napNanos))) {
        break;
      }
      if (flushed.isDone()) {
        lingerBy = lingerBy.atMost(LINGER_LIMIT);
        LockSupport.parkNanos(nap);
      }
      if ((flushed.isDone() ? lingerBy : flushBy).expired()) {
        break;
      }
    }
    close();
  }

  /** Returns true when there is nothing more to wait for. */
  private boolean finishStep(long napNanos) {
    Link current = link;
    if (current == null || cutShort) {
      return true;
    }
    try {
      writer.checkWhole();
      endOutput(current);
      boolean sent = current.flush();
      boolean quiet = current.linger();
      if (sent) {
        flushed.complete(true);
      } else if (napNanos > 0) {
        writer.sleep(current, napNanos);
      }
      return sent && quiet;
    } catch (IOException | RuntimeException nobodyIsLeftToRead) {
      return true;
    }
  }

  /** Closes under the owner, whose calls fail with that reason until it closes too. */
  public void abort(String reason) {
    condemn(reason);
    closeNow();
  }

  /** Names the reason for a break that is about to happen, for the calls that meet it. */
  public void condemn(String reason) {
    if (isOpen()) {
      closeReason = reason;
    }
  }

  /** Closes at once. Unless the end of the stream has been sent, the peer's reads fail. */
  @Override
  public void close() {
    closeReason = null;
    closeNow();
  }

  private void closeNow() {
    aborted = true;
    Link current = release();
    Resources.closeQuietly(current);
    if (current != null) {
      announceRelease();
    }
  }

  /** Gives the link back, open, to a caller that needed blocking calls only to set it up. */
  public Link detach() throws ClosedChannelException {
    Link current = release();
    if (current == null) {
      throw new ClosedChannelException();
    }
    announceRelease();
    return current;
  }

  private @Nullable Link release() {
    markClosed();
    return exclusively(
        () -> {
          Link current = link;
          link = null;
          // The selectors go first: a channel that one still holds would not really close.
          reader.close();
          writer.close();
          return current;
        });
  }

  private void announceRelease() {
    Observer current = observer.getAndSet(null);
    if (current != null) {
      current.closed();
    }
    flushed.complete(false);
    released.complete(true);
  }

  private boolean markClosed() {
    boolean first = closed.compareAndSet(false, true);
    reader.wake();
    writer.wake();
    return first;
  }

  private <T extends @Nullable Object> T exclusively(Supplier<T> action) {
    reader.turn.lock();
    writer.turn.lock();
    try {
      return action.get();
    } finally {
      writer.turn.unlock();
      reader.turn.unlock();
    }
  }
}
