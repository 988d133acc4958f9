package io.weft.component.resume;

import io.weft.internal.buffer.ByteQueue;
import io.weft.internal.buffer.WakeupSlot;
import io.weft.support.flow.Frames;
import io.weft.support.flow.Inbox;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * One end of the resume protocol, with no thread, clock or link.
 *
 * <p>Every frame names a place in the stream, so it means the same on any path and at any time. A
 * new path starts from the last byte that is known to have arrived, and the receiver drops what it
 * has already. So paths need no handshake, and may overlap or cross. The end of the stream counts
 * as one more byte.
 *
 * <p>Lock order: this, then the inbox.
 */
final class ResumableStream {
  // Frames, with their two numbers. Data has its offset and its length.
  /** How much has arrived, and up to where the other end may send. It is the heartbeat too. */
  private static final int STATUS = 1;

  /** The length of the stream. */
  private static final int END = 2;

  /** The offset at which the sender has run out of credit or of buffer. A status answers it. */
  private static final int BLOCKED = 3;

  static final int FIRST_WINDOW_BYTES = 256 * 1024;

  /** What may wait for the path. More would only delay the streams of a layer above. */
  private static final int BACKLOG_BYTES = 128 * 1024;

  final Inbox inbox;
  final WakeupSlot writer = new WakeupSlot();
  private final long bufferBytes;

  // Guarded by this.
  private final ByteQueue replay = new ByteQueue();
  private long acknowledged;
  private long written;
  private long limit = FIRST_WINDOW_BYTES;
  private boolean ended;
  private boolean endAcknowledged;
  private PathChannel latest = new PathChannel();
  private @Nullable String failure;

  ResumableStream(long bufferBytes) {
    this.bufferBytes = bufferBytes;
    this.inbox =
        new Inbox(FIRST_WINDOW_BYTES, window -> Math.clamp(bufferBytes - window, 0, window));
  }

  /** Starts the part of the stream that runs on a new path. */
  synchronized PathChannel newChannel() {
    latest = new PathChannel();
    return latest;
  }

  synchronized int write(ByteBuffer src) throws IOException {
    checkWhole();
    int count = (int) Math.min(room(), src.remaining());
    replay.put(src, count);
    written += count;
    return count;
  }

  private long room() {
    long unsent = written - Math.max(latest.sent, acknowledged);
    return Math.max(0, Math.min(ceiling() - written, BACKLOG_BYTES - unsent));
  }

  private long ceiling() {
    return Math.min(limit, acknowledged + bufferBytes);
  }

  synchronized boolean writable() {
    return room() > 0 || failure != null;
  }

  synchronized void end() {
    ended = true;
  }

  /** Returns whether the other end has all that was written. */
  synchronized boolean confirmed() throws IOException {
    boolean confirmed = ended ? endAcknowledged : acknowledged == written;
    if (!confirmed) {
      checkWhole();
    }
    return confirmed;
  }

  private void checkWhole() throws IOException {
    if (failure != null) {
      throw new IOException(failure);
    }
  }

  /** Ends both directions. What has arrived can still be read. */
  synchronized void fail(String reason) {
    failure = failure != null ? failure : reason;
    replay.drop(replay.size());
    inbox.fail(reason);
    writer.ring();
  }

  /** Has the latest path say where this end stands, though nothing has changed. */
  synchronized void requestKeepAlive() {
    latest.statusDue = true;
  }

  /** What has been said on one path. */
  final class PathChannel implements Frames.Handler {
    // Guarded by the ledger.
    private long sent;
    private boolean endSent;
    private long blockedAt = -1;
    private boolean statusDue = true;

    private long toldLimit;

    /** Adds the frames that are due, which need room for three headers and a byte. */
    void fill(ByteBuffer dst) {
      synchronized (ResumableStream.this) {
        if (failure != null) {
          return;
        }
        if (isStatusDue()) {
          statusDue = false;

          toldLimit = inbox.limit();
          Frames.put(dst, STATUS, arrived(), toldLimit);
        }
        putData(dst);
        if (sent == written && ended && !endSent) {
          endSent = true;
          Frames.put(dst, END, written, 0);
        } else if (sent == ceiling() && blockedAt < sent && !ended) {
          blockedAt = sent;
          Frames.put(dst, BLOCKED, sent, 0);
        }
      }
    }

    private void putData(ByteBuffer dst) {
      sent = Math.max(sent, acknowledged);
      for (int room; sent < written && (room = dst.remaining() - 2 * Frames.HEADER_BYTES) > 0; ) {
        int count = (int) Math.min(written - sent, Math.min(room, Frames.MAX_DATA_BYTES));
        replay.copy(sent - acknowledged, Frames.put(dst, Frames.DATA, sent, count), count);
        sent += count;
        writer.ring();
      }
    }

    boolean isStatusDue() {
      synchronized (ResumableStream.this) {
        inbox.grant();
        return statusDue || inbox.limit() > toldLimit;
      }
    }

    /** Returns about how many bytes {@link #fill} has. */
    long unsent() {
      synchronized (ResumableStream.this) {
        return written - Math.max(sent, acknowledged);
      }
    }

    @Override
    public void data(long offset, int before, ByteBuffer piece) throws ProtocolException {
      synchronized (ResumableStream.this) {
        long repeated = inbox.received() - offset - before;
        if (offset < 0 || repeated < 0) {
          throw new ProtocolException("the other end left a gap in the stream");
        }
        if (repeated < piece.remaining()) {
          inbox.put(piece.position(piece.position() + (int) repeated));
        }
      }
    }

    @Override
    public void frame(int type, long first, long second) throws ProtocolException {
      synchronized (ResumableStream.this) {
        switch (type) {
          case STATUS -> acknowledge(first, second);
          case END -> {
            if (first != inbox.received()) {
              throw new ProtocolException("the other end ended the stream in the wrong place");
            }
            inbox.end();
            latest.statusDue = true;
          }
          case BLOCKED -> {
            inbox.senderBlocked();
            latest.statusDue = true;
          }
          default -> {}
        }
      }
    }
  }

  private long arrived() {
    return inbox.received() + (inbox.ended() ? 1 : 0);
  }

  private void acknowledge(long arrived, long newLimit) throws ProtocolException {
    if (arrived > written + (ended ? 1 : 0)) {
      throw new ProtocolException("the other end claims bytes that were never sent");
    }
    endAcknowledged |= arrived > written;
    long reached = Math.clamp(arrived, acknowledged, written);
    replay.drop(failure == null ? reached - acknowledged : 0);
    acknowledged = reached;
    limit = Math.max(limit, newLimit);
    writer.ring();
  }
}
