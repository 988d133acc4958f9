package io.weft.mpi.p2p;

import static java.util.Objects.requireNonNull;

import io.weft.Connection;
import io.weft.mpi.data.Buffers;
import io.weft.mpi.data.Fault;
import io.weft.mpi.progress.ProgressEngine;
import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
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
  private MemorySegment target = Buffers.NOTHING;
  private long targetAt;
  private long room;
  private int length;
  private int left;
  private @Nullable ByteBuffer direct;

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

  void read(Connection in) {
    failures.beginRead();
    try {
      for (int i = 0; i < READS_PER_TURN && peer.failure == null && readOnce(in); i++) {
        progress.signalData();
      }
    } catch (IOException e) {
      failures.lose(peer, e);
    } finally {
      failures.endRead();
    }
    failures.processDeferred();
  }

  /** Returns true if more has probably come. */
  private boolean readOnce(Connection in) throws IOException {
    if (direct == null && Math.min(room, left) >= HEADER_READ_BYTES) {
      direct = MpiFrame.view(target, targetAt, Math.min(room, left));
    }
    if (direct != null) {
      int count = checked(in.tryRead(direct));
      direct = direct.hasRemaining() ? direct : null;
      advance(count);
      return count > 0 && left > 0;
    }
    MessagePools.Stage stage = pools.readStage;
    ByteBuffer buffer = stage.buffer().clear();
    buffer.limit(Math.clamp(left, HEADER_READ_BYTES, MessagePools.Stage.BYTES));
    if (fragmentBytes > 0) {
      buffer.put(fragment, 0, fragmentBytes);
    }
    if (checked(in.tryRead(buffer)) == 0) {
      return false;
    }
    boolean filled = !buffer.hasRemaining();
    buffer.flip();
    while (buffer.hasRemaining() && (left > 0 || parseHeader(buffer))) {
      if (left > 0) {
        int count = Math.min(left, buffer.remaining());
        MemorySegment.copy(
            stage.memory(), buffer.position(), target, targetAt, Math.min(count, room));
        buffer.position(buffer.position() + count);
        advance(count);
      }
    }
    fragmentBytes = buffer.remaining();
    if (fragmentBytes > 0) {
      buffer.get(fragment, 0, fragmentBytes);
    }
    return filled || left > 0;
  }

  private static int checked(int count) throws EOFException {
    if (count < 0) {
      throw new EOFException("it has finalized");
    }
    return count;
  }

  /** Returns false, and takes nothing, if the header is not whole. */
  private boolean parseHeader(ByteBuffer buffer) throws ProtocolException {
    if (buffer.remaining() < MpiFrame.HEADER_BYTES) {
      return false;
    }
    int kind = buffer.getInt(buffer.position()) >>> MpiFrame.KIND_SHIFT;
    if (!MpiFrame.hasPayload(kind) && buffer.remaining() < MpiFrame.CONTROL_BYTES) {
      return false;
    }
    frame.kind = kind;
    length = buffer.getInt() & ((1 << MpiFrame.KIND_SHIFT) - 1);
    frame.mailbox = buffer.getInt();
    frame.source = buffer.getInt();
    frame.tag = buffer.getInt();
    if (frame.source < 0 || frame.source >= EngineLimits.MAX_RANKS) {
      throw new ProtocolException("it sent a frame from rank " + frame.source);
    }
    if (kind == MpiFrame.EAGER) {
      beginEager();
    } else if (kind == MpiFrame.DATA) {
      beginData();
    } else {
      frame.id = buffer.getLong();
      frame.amount = buffer.getLong();
      frame.head = buffer.getInt();
      if (frame.amount < 0) {
        throw new ProtocolException("it sent an amount of " + frame.amount);
      }
      peer.onControl(frame);
    }
    return true;
  }

  private void beginEager() throws ProtocolException {
    peer.charge(length);
    ChannelMailbox mailbox = mailboxes.get(frame.mailbox);
    receive = mailbox == null ? null : mailbox.takeReceive(frame.source, frame.tag);
    if (receive != null) {
      receive.match(peer, frame.source, frame.tag, length);
      begin(receive.memory, receive.at, receive.bytes);
    } else {
      unexpected = pools.message(peer, frame, length, 0);
      begin(unexpected.data, 0, length);
    }
  }

  private void beginData() throws ProtocolException {
    receive = granted.peek();
    if (receive == null || length > receive.bytes - receive.moved) {
      throw new ProtocolException("it sent bytes that were not asked for");
    }
    begin(receive.memory, receive.at + receive.moved, length);
  }

  private void begin(MemorySegment memory, long at, long bytes) {
    target = memory;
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
    target = Buffers.NOTHING;
    if (filled == null) {
      // A receive may have been posted since the header came.
      peer.onMessage(frame.mailbox, requireNonNull(whole));
    } else if (frame.kind == MpiFrame.EAGER) {
      filled.finish();
      peer.refund(length);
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
    target = Buffers.NOTHING;
  }
}
