package io.weft.internal.stream;

import io.weft.internal.buffer.ByteQueue;
import io.weft.internal.buffer.WakeupSlot;
import io.weft.support.flow.Frames;
import io.weft.support.flow.Inbox;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * One end of a byte stream with cumulative acknowledgements, retransmission and credit-based flow
 * control. It is a state machine with no thread or link. A subclass decides which {@link Channel}
 * carries which bytes, and what to do with bytes that arrive out of order.
 *
 * <p>Every frame holds absolute stream offsets, so it means the same on any channel and at any
 * time, and duplicates do no harm. In an acknowledgement the end of the stream counts as one more
 * byte.
 *
 * <p>This object's monitor guards all state, including that of subclasses and channels. The caller
 * of a protected method holds it. Lock order: this, then the inbox.
 */
public abstract class ReliableStream {
  // Frame types. A data frame holds its offset and its length.
  /** The bytes received without a gap, and the offset up to which the other end may send. */
  protected static final int STATUS = 1;

  /** The length of the stream. */
  protected static final int END = 2;

  /** The offset at which the sender had to stop. The receiver may then enlarge its window. */
  protected static final int BLOCKED = 3;

  /** The received bytes, in order. */
  public final Inbox inbox;

  /** Wakes the writer when {@link #writable} may have become true. */
  protected final WakeupSlot writer = new WakeupSlot();

  private final long firstWindow;
  private final long bufferBytes;

  /** The bytes from {@link #acknowledged} to {@link #written}. Empty after a failure. */
  private final ByteQueue sendBuffer = new ByteQueue();

  private long acknowledged;
  private long written;
  private long sendLimit;
  private boolean ended;
  private boolean endAcknowledged;
  private @Nullable String failure;

  /** {@code bufferBytes} bounds both the unacknowledged bytes and the unread ones. */
  protected ReliableStream(long firstWindow, long bufferBytes) {
    this.firstWindow = firstWindow;
    this.bufferBytes = bufferBytes;
    this.sendLimit = firstWindow;
    this.inbox = new Inbox(firstWindow, window -> Math.clamp(bufferBytes - window, 0, window));
  }

  /** Schedules up to {@code wanted} bytes that follow {@link #written}, and returns how many. */
  protected abstract int schedule(int wanted);

  /** Returns whether {@link #schedule} would accept a byte. */
  protected abstract boolean canSchedule();

  /** Returns the offset, at most {@code received}, below which nothing will be sent again. */
  protected abstract long release(long received);

  /** Takes as much of {@code src} as can be scheduled now, and returns the count. */
  public final synchronized int write(ByteBuffer src) throws IOException {
    checkNotFailed();
    int count = schedule(src.remaining());
    sendBuffer.put(src, count);
    written += count;
    return count;
  }

  /** Adds all of {@code head} and {@code count} bytes of {@code body}, or throws and adds none. */
  protected final void append(ByteBuffer head, ByteBuffer body, int count) {
    int total = head.remaining() + count;
    try {
      sendBuffer.put(head, head.remaining());
      sendBuffer.put(body, count);
      written += total;
    } finally {
      sendBuffer.truncate(written - acknowledged);
    }
  }

  /** Returns whether {@link #write} would make progress or throw. */
  public final synchronized boolean writable() {
    return failure != null || canSchedule();
  }

  public synchronized void end() {
    ended = true;
  }

  public final synchronized boolean ended() {
    return ended;
  }

  /** Returns whether the other end has acknowledged all that was written, and the end if any. */
  public final synchronized boolean confirmed() throws IOException {
    boolean confirmed = ended ? endAcknowledged : acknowledged == written;
    if (!confirmed) {
      checkNotFailed();
    }
    return confirmed;
  }

  private void checkNotFailed() throws IOException {
    if (failure != null) {
      throw new IOException(failure);
    }
  }

  /** Fails the output, and frees the send buffer. */
  public final synchronized void failOutput(String reason) {
    failure = failure != null ? failure : reason;
    release(written);
    sendBuffer.drop(sendBuffer.size());
    writer.ring();
  }

  /** Fails both directions. What has arrived can still be read. */
  public final synchronized void fail(String reason) {
    failOutput(reason);
    inbox.fail(reason);
  }

  protected final boolean failed() {
    return failure != null;
  }

  protected final long written() {
    return written;
  }

  protected final long acknowledged() {
    return acknowledged;
  }

  /** Returns how many bytes are kept for retransmission. */
  protected final long bufferedBytes() {
    return sendBuffer.size();
  }

  /** Returns the offset at which the other end's credit runs out. */
  protected final long sendLimit() {
    return sendLimit;
  }

  /** Returns the offset at which either the credit or the send buffer runs out. */
  protected final long writeLimit() {
    return Math.min(sendLimit, acknowledged + bufferBytes);
  }

  /** Handles a status frame. */
  protected final void acknowledge(long received, long limit) throws ProtocolException {
    if (received > written + (ended ? 1 : 0)) {
      throw new ProtocolException("the other end acknowledged bytes that were never sent");
    }
    endAcknowledged |= received > written;
    long released = Math.clamp(release(received), acknowledged, written);
    sendBuffer.drop(failure == null ? released - acknowledged : 0);
    acknowledged = released;
    sendLimit = Math.max(sendLimit, limit);
    writer.ring();
  }

  /** The stream's state on one link. It writes and handles that link's frames. */
  public abstract class Channel implements Frames.Handler {
    private long advertisedLimit = firstWindow;
    private long advertisedReceived;
    private long blockedSent;
    private boolean endSent;

    /** Adds the frames that are due. {@code dst} has room for five headers and a byte. */
    public abstract void fill(ByteBuffer dst);

    /** Returns about how many bytes of data wait for {@link #fill}. */
    public abstract long unsent();

    /** Returns whether the inbox has granted credit since this channel's last status. */
    protected final boolean hasNewCredit() {
      return inbox.limit() > advertisedLimit;
    }

    /** Returns how many bytes have arrived since this channel's last status. */
    protected final long unacknowledgedInput() {
      return inbox.received() - advertisedReceived;
    }

    protected final void putStatus(ByteBuffer dst) {
      advertisedLimit = inbox.limit();
      advertisedReceived = inbox.received();
      Frames.put(dst, STATUS, advertisedReceived + (inbox.ended() ? 1 : 0), advertisedLimit);
    }

    /** Adds a data frame, whose bytes must not have been released. */
    protected final void putData(ByteBuffer dst, long offset, int length) {
      sendBuffer.copy(offset - acknowledged, Frames.put(dst, Frames.DATA, offset, length), length);
    }

    /** Adds a blocked frame, unless this channel has sent one for that offset. */
    protected final void putBlockedOnce(ByteBuffer dst, long offset) {
      if (offset > blockedSent) {
        blockedSent = offset;
        Frames.put(dst, BLOCKED, offset, 0);
      }
    }

    /** Adds an end frame, if the output has ended and this channel has not sent one. */
    protected final void putEndOnce(ByteBuffer dst) {
      if (ended && !endSent) {
        endSent = true;
        Frames.put(dst, END, written, 0);
      }
    }
  }
}
