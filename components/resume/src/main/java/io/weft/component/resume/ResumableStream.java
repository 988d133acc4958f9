package io.weft.component.resume;

import io.weft.internal.stream.ReliableStream;
import io.weft.support.flow.FrameTransport;
import io.weft.support.flow.Frames;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * One end of the resume protocol: a reliable stream that is sent in order on one path at a time.
 *
 * <p>A new path retransmits from the last acknowledged byte, and the receiver drops duplicates. So
 * a path needs no handshake, and the two ends may change paths at different times.
 */
final class ResumableStream extends ReliableStream {
  static final int FIRST_WINDOW_BYTES = 256 * 1024;

  /** The frame that says whether its sender's keep-alives are frequent from now on. */
  private static final int BUSY = 4;

  /** The most unsent bytes. More would only delay the other streams of a multiplexer above. */
  static final int BACKLOG_BYTES = (239 << 10) + 256;

  /** Acknowledging this often keeps the peer's replay buffer small, whatever the window. */
  private static final long BYTES_PER_ACKNOWLEDGEMENT = 1 << 20;

  private final long bytesPerAcknowledgement;
  private PathChannel latest = new PathChannel();
  private boolean busy;

  /** Orders the input, since an old path may still be read beside the new. Taken before this. */
  private final Object input = new Object();

  // Changed under input.
  private volatile FrameTransport.@Nullable Client client;
  private boolean clientFailed;

  ResumableStream(long bufferBytes) {
    super(FIRST_WINDOW_BYTES, bufferBytes);
    bytesPerAcknowledgement = Math.min(BYTES_PER_ACKNOWLEDGEMENT, bufferBytes / 4);
  }

  /**
   * Passes the unread bytes to {@code reader}, and from now on all input, in place of the inbox.
   */
  void deliverTo(FrameTransport.Client reader) throws IOException {
    synchronized (input) {
      client = reader;
      ByteBuffer unread = ByteBuffer.allocate(4096);
      while (inbox.read(unread.clear()) > 0) {
        deliver(reader, unread.flip());
      }
      inbox.maximizeWindow();
    }
  }

  /** The bytes count as received, so after any failure the client's input would have a gap. */
  private void deliver(FrameTransport.Client reader, ByteBuffer bytes) throws IOException {
    if (clientFailed) {
      throw new ProtocolException("the layer above has lost some of its input");
    }
    clientFailed = true;
    try {
      reader.received(bytes);
    } catch (RuntimeException | OutOfMemoryError e) {
      throw new ProtocolException("the layer above has lost some of its input: " + e);
    }
    clientFailed = false;
  }

  /** As {@link FrameTransport#room}. */
  synchronized int room() {
    return failed() ? 0 : schedule(Integer.MAX_VALUE);
  }

  /** As {@link FrameTransport#put}. */
  synchronized void put(ByteBuffer head, ByteBuffer body, int count) {
    if (failed()) {
      body.position(body.position() + count);
    } else {
      append(head, body, count);
    }
  }

  /** Returns the channel for a new path, which replaces the previous one. */
  synchronized PathChannel newChannel() {
    latest = new PathChannel();
    return latest;
  }

  /** Returns a number that grows whenever data is written or received. */
  synchronized long progress() {
    return written() + inbox.received();
  }

  /**
   * Makes a status due on the latest path, where it serves as the keep-alive.
   *
   * @param frequent whether the next one follows soon
   */
  synchronized void requestKeepAlive(boolean frequent) {
    busy = frequent;
    latest.statusDue = true;
  }

  @Override
  protected int schedule(int wanted) {
    long unsent = written() - Math.max(latest.sent, acknowledged());
    return Math.clamp(Math.min(writeLimit() - written(), BACKLOG_BYTES - unsent), 0, wanted);
  }

  @Override
  protected boolean canSchedule() {
    return schedule(1) > 0;
  }

  @Override
  protected long release(long received) {
    return received;
  }

  /** The stream's state on one path. */
  final class PathChannel extends Channel {
    private long sent;
    private boolean statusDue = true;
    private boolean announcedBusy;
    private volatile boolean peerBusy;

    boolean isPeerBusy() {
      return peerBusy;
    }

    @Override
    public void fill(ByteBuffer dst) {
      synchronized (ResumableStream.this) {
        if (failed()) {
          return;
        }
        if (isStatusDue() || (sent < written() && unacknowledgedInput() > 0)) {
          statusDue = false;
          putStatus(dst);
        }
        if (announcedBusy != busy) {
          announcedBusy = busy;
          Frames.put(dst, BUSY, busy ? 1 : 0, 0);
        }
        putUnsentData(dst);
        if (sent == written()) {
          putEndOnce(dst);
        }
        if (sent == writeLimit() && !ended()) {
          putBlockedOnce(dst, sent);
        }
      }
    }

    /** Leaves room for one more header, that of an end or a blocked frame. */
    private void putUnsentData(ByteBuffer dst) {
      sent = Math.max(sent, acknowledged());
      for (int room; sent < written() && (room = dst.remaining() - 2 * Frames.HEADER_BYTES) > 0; ) {
        int count = (int) Math.min(written() - sent, Math.min(room, Frames.MAX_DATA_BYTES));
        putData(dst, sent, count);
        sent += count;
        writer.ring();
      }
    }

    boolean isStatusDue() {
      synchronized (ResumableStream.this) {
        inbox.grant();
        return statusDue || hasNewCredit() || unacknowledgedInput() >= bytesPerAcknowledgement;
      }
    }

    @Override
    public long unsent() {
      synchronized (ResumableStream.this) {
        return written() - Math.max(sent, acknowledged());
      }
    }

    @Override
    public void data(long offset, int before, ByteBuffer piece) throws IOException {
      synchronized (input) {
        long duplicates = inbox.received() - offset - before;
        if (offset < 0 || duplicates < 0) {
          throw new ProtocolException("the other end left a gap in the stream");
        }
        if (duplicates >= piece.remaining()) {
          return;
        }
        piece.position(piece.position() + (int) duplicates);
        FrameTransport.Client reader = client;
        if (reader == null) {
          inbox.put(piece);
        } else {
          inbox.bypass(piece.remaining());
          deliver(reader, piece);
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
              throw new ProtocolException("the other end ended the stream at the wrong offset");
            }
            inbox.end();
            latest.statusDue = true;
          }
          case BLOCKED -> {
            // The sender may be waiting for an acknowledgement that frees its buffer.
            inbox.senderBlocked();
            latest.statusDue = true;
          }
          case BUSY -> peerBusy = first != 0;
          default -> {}
        }
      }
    }
  }
}
