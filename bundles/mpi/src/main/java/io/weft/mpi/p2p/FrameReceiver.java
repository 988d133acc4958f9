package io.weft.mpi.p2p;

import static java.util.Objects.requireNonNull;

import io.weft.Connection;
import io.weft.mpi.data.Fault;
import io.weft.mpi.data.MessageData;
import io.weft.mpi.progress.ProgressEngine;
import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * Reads and decodes the frames of one peer. It always reads all that has arrived, since flow
 * control bounds that. So no message is blocked behind one that has no receive.
 */
final class FrameReceiver {
  /** A read that may hold headers is short, so that most of a long payload is copied once. */
  private static final int HEADER_READ_BYTES = 16 * 1024 + MpiFrame.CONTROL_BYTES;

  /** Then other peers get a turn. */
  private static final int READS_PER_TURN = 64;

  /** A longer message may come in parts, which a posted receive takes with no further copy. */
  private static final int INLINE_BYTES = 1024;

  private final RankPeer peer;
  private final ProgressEngine progress;
  private final MessagePools pools;
  private final MailboxTable mailboxes;
  private final PeerFailureHandler failures;
  private final MpiFrame frame = new MpiFrame(null);

  /** Receives that wait for data, in the order of their grants. */
  private final ArrayDeque<Transfer> granted = new ArrayDeque<>();

  /** The start of a header whose rest has not come. */
  private final byte[] fragment = new byte[MpiFrame.CONTROL_BYTES];

  private int fragmentBytes;

  // The payload that is being read goes to one of these. What exceeds the room is dropped.
  private @Nullable Transfer receive;
  private @Nullable UnexpectedMessage unexpected;
  private MessageData target = MessageData.EMPTY;
  private long targetAt;
  private long room;
  private int length;
  private int left;
  private @Nullable ByteBuffer direct;

  /** Whether the last read filled its buffer, or ended inside a payload. */
  private boolean moreExpected;

  FrameReceiver(RankPeer peer, ProtocolState state, PeerFailureHandler failures) {
    this.peer = peer;
    this.progress = state.progress();
    this.pools = state.pools();
    this.mailboxes = state.mailboxes();
    this.failures = failures;
  }

  void expect(Transfer matched) {
    granted.add(matched);
  }

  /** Reads what has arrived, and tells whether there was anything. */
  boolean read(Connection in) {
    boolean any = false;
    failures.beginRead();
    try {
      for (int i = 0; i < READS_PER_TURN && peer.failure == null && readOnce(in); i++) {
        any = true;
        progress.signalData();
        if (!moreExpected) {
          break;
        }
      }
    } catch (IOException e) {
      failures.lose(peer, e);
    } finally {
      failures.endRead();
    }
    failures.processDeferred();
    return any;
  }

  /** As {@link Channel#receiveInline}. Other frames are handled as {@link #read} handles them. */
  int readInline(Connection in, int mailbox, int source, int tag, MessageData room) {
    if (room.bytes() > INLINE_BYTES
        || left > 0
        || fragmentBytes > 0
        || !progress.beginInlineWait()) {
      return -1;
    }
    int received = -1;
    failures.beginRead();
    try {
      ByteBuffer buffer = pools.readStage.buffer().clear().limit(HEADER_READ_BYTES);
      int end = checked(in.tryRead(buffer));
      for (int reads = 1; end == 0 && progress.spin(reads); reads++) {
        end = checked(in.tryRead(buffer));
      }
      int bytes = MpiFrame.eagerLength(buffer, mailbox, source, tag);
      int at = 0;
      if (bytes >= 0 && bytes <= room.bytes() && MpiFrame.HEADER_BYTES + bytes <= end) {
        peer.charge(bytes);
        room.write(0, pools.readStage.memory(), MpiFrame.HEADER_BYTES, bytes);
        peer.refund(bytes);
        received = bytes;
        at = MpiFrame.HEADER_BYTES + bytes;
      }
      if (at < end) {
        parse(buffer, at, end);
      }
    } catch (IOException e) {
      failures.lose(peer, e);
    } finally {
      failures.endRead();
    }
    failures.processDeferred();
    return received;
  }

  /** Returns false if nothing has come. */
  private boolean readOnce(Connection in) throws IOException {
    if (left > 0 && direct == null && Math.min(room, left) >= HEADER_READ_BYTES) {
      direct = target.view(targetAt, Math.min(room, left));
    }
    if (direct != null) {
      int count = checked(in.tryRead(direct));
      direct = direct.hasRemaining() ? direct : null;
      advance(count);
      moreExpected = left > 0;
      return count > 0;
    }
    ByteBuffer buffer = pools.readStage.buffer().clear();
    buffer.limit(Math.min(Math.max(left, HEADER_READ_BYTES), MessagePools.Stage.BYTES));
    if (fragmentBytes > 0) {
      buffer.put(fragment, 0, fragmentBytes);
    }
    if (checked(in.tryRead(buffer)) == 0) {
      return false;
    }
    parse(buffer, 0, buffer.position());
    moreExpected = !buffer.hasRemaining() || left > 0;
    return true;
  }

  /** Acts on those bytes of the read stage. */
  private void parse(ByteBuffer buffer, int start, int end) throws ProtocolException {
    int at = start;
    while (at < end) {
      if (left == 0) {
        int taken = parseFrame(buffer, at, end - at);
        if (taken == 0) {
          buffer.get(at, fragment, 0, end - at);
          break;
        }
        at += taken;
      } else {
        int count = Math.min(left, end - at);
        target.write(targetAt, pools.readStage.memory(), at, Math.min(count, room));
        at += count;
        advance(count);
      }
    }
    fragmentBytes = end - at;
  }

  private static int checked(int count) throws EOFException {
    if (count < 0) {
      throw new EOFException("it has finalized");
    }
    return count;
  }

  /** Takes a header, or a whole frame, and returns its length: 0 if the header is not whole. */
  private int parseFrame(ByteBuffer buffer, int at, int available) throws ProtocolException {
    if (available < MpiFrame.HEADER_BYTES) {
      return 0;
    }
    long first = buffer.getLong(at);
    long second = buffer.getLong(at + Long.BYTES);
    frame.kind = (int) first >>> MpiFrame.KIND_SHIFT;
    length = (int) first & MpiFrame.LENGTH_MASK;
    frame.mailbox = (int) (first >> Integer.SIZE);
    frame.source = (int) second;
    frame.tag = (int) (second >> Integer.SIZE);
    if (frame.source < 0 || frame.source >= EngineLimits.MAX_RANKS) {
      throw new ProtocolException("it sent a frame from rank " + frame.source);
    }
    if (frame.tag == Transfer.ANY) {
      throw new ProtocolException("it sent a frame whose tag is the wildcard");
    }
    int bodyAt = at + MpiFrame.HEADER_BYTES;
    if (frame.kind == MpiFrame.EAGER) {
      return MpiFrame.HEADER_BYTES + beginEager(bodyAt, available - MpiFrame.HEADER_BYTES);
    } else if (frame.kind == MpiFrame.DATA) {
      beginData();
      return MpiFrame.HEADER_BYTES;
    } else if (available < MpiFrame.CONTROL_BYTES) {
      return 0;
    }
    parseControl(buffer, bodyAt);
    return MpiFrame.CONTROL_BYTES;
  }

  private void parseControl(ByteBuffer buffer, int at) throws ProtocolException {
    frame.id = buffer.getLong(at);
    frame.amount = buffer.getLong(at + Long.BYTES);
    frame.head = buffer.getInt(at + 2 * Long.BYTES);
    if (frame.amount < 0) {
      throw new ProtocolException("it sent an amount of " + frame.amount);
    }
    peer.onControl(frame);
  }

  /** Takes the payload too if it is whole and has a receive, and returns how much it took. */
  private int beginEager(int at, int available) throws ProtocolException {
    peer.charge(length);
    ChannelMailbox mailbox = mailboxes.get(frame.mailbox);
    Transfer matched = mailbox == null ? null : mailbox.posted.take(frame.source, frame.tag);
    if (matched == null) {
      unexpected = pools.message(peer, frame, length, 0);
      begin(unexpected.data, 0, length);
      return 0;
    }
    matched.match(peer, frame.source, frame.tag, length);
    if (length > available) {
      receive = matched;
      begin(matched.data, 0, matched.bytes);
      return 0;
    }
    matched.data.write(0, pools.readStage.memory(), at, matched.bytes);
    finishEager(matched);
    return length;
  }

  private void finishEager(Transfer filled) {
    filled.finish();
    peer.refund(length);
  }

  private void beginData() throws ProtocolException {
    receive = granted.peek();
    if (receive == null || length > receive.bytes - receive.moved) {
      throw new ProtocolException("it sent bytes that were not asked for");
    }
    begin(receive.data, receive.moved, length);
  }

  private void begin(MessageData data, long at, long bytes) {
    target = data;
    targetAt = at;
    room = bytes;
    left = length;
    if (length == 0) {
      end();
    }
  }

  private void advance(int count) {
    long kept = Math.min(count, room);
    targetAt += kept;
    room -= kept;
    left -= count;
    if (left == 0) {
      end();
    }
  }

  private void end() {
    Transfer filled = receive;
    UnexpectedMessage whole = unexpected;
    receive = null;
    unexpected = null;
    target = MessageData.EMPTY;
    if (filled == null) {
      // A receive may have been posted since the header came.
      peer.onMessage(frame.mailbox, requireNonNull(whole));
    } else if (frame.kind == MpiFrame.EAGER) {
      finishEager(filled);
    } else {
      filled.moved += length;
      if (filled.moved == filled.bytes) {
        granted.remove().finish();
      }
    }
  }

  void fail(Fault fault) {
    if (receive != null) {
      receive.fail(fault);
    }
    granted.forEach(waiting -> waiting.fail(fault));
    granted.clear();
    receive = null;
    unexpected = null;
    direct = null;
    target = MessageData.EMPTY;
  }
}
