package io.weft.mpi.engine;

import static java.util.Objects.requireNonNull;

import io.weft.Connection;
import io.weft.mpi.data.Buffers;
import io.weft.mpi.data.Fault;
import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * Reads the frames of one peer. It always takes what has come, since credit bounds that: so no
 * message is stuck behind one that nobody receives.
 */
final class Inlet {
  /** A read that may hold headers is short, so that most of a long payload is copied once. */
  private static final int GLANCE_BYTES = 16 * 1024 + Frame.CONTROL_BYTES;

  /** Then other peers get a turn. */
  private static final int READS_PER_TURN = 64;

  private final Peer peer;
  private final Progress progress;
  private final Stock pools;
  private final Mailboxes mailboxes;
  private final PeerFailures failures;
  private final Frame frame = new Frame(null);

  /** Receives that wait for data, in the order of their grants. */
  private final ArrayDeque<Transfer> granted = new ArrayDeque<>();

  /** The start of a header whose rest has not come. */
  private final byte[] fragment = new byte[Frame.CONTROL_BYTES];

  private int fragmentBytes;

  // The payload that is being read goes to one of these. What exceeds the room is dropped.
  private @Nullable Transfer receive;
  private @Nullable Arrival arrival;
  private MemorySegment target = Buffers.NOTHING;
  private long targetAt;
  private long room;
  private int length;
  private int left;
  private @Nullable ByteBuffer direct;

  Inlet(Peer peer, ProtocolState state, PeerFailures failures) {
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
        progress.moved();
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
    if (direct == null && Math.min(room, left) >= GLANCE_BYTES) {
      direct = Frame.view(target, targetAt, Math.min(room, left));
    }
    if (direct != null) {
      int count = checked(in.tryRead(direct));
      direct = direct.hasRemaining() ? direct : null;
      took(count);
      return count > 0 && left > 0;
    }
    Stock.Stage stage = pools.intake;
    ByteBuffer buffer = stage.buffer().clear();
    buffer.limit(Math.clamp(left, GLANCE_BYTES, Stock.Stage.BYTES));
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
        took(count);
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
    if (buffer.remaining() < Frame.HEADER_BYTES) {
      return false;
    }
    int kind = buffer.getInt(buffer.position()) >>> Frame.KIND_SHIFT;
    if (!Frame.hasPayload(kind) && buffer.remaining() < Frame.CONTROL_BYTES) {
      return false;
    }
    frame.kind = kind;
    length = buffer.getInt() & ((1 << Frame.KIND_SHIFT) - 1);
    frame.mailbox = buffer.getInt();
    frame.source = buffer.getInt();
    frame.tag = buffer.getInt();
    if (frame.source < 0 || frame.source >= Limits.MOST_RANKS) {
      throw new ProtocolException("it sent a frame from rank " + frame.source);
    }
    if (kind == Frame.EAGER) {
      beginEager();
    } else if (kind == Frame.DATA) {
      beginData();
    } else {
      frame.id = buffer.getLong();
      frame.amount = buffer.getLong();
      frame.head = buffer.getInt();
      if (frame.amount < 0) {
        throw new ProtocolException("it sent an amount of " + frame.amount);
      }
      peer.signalled(frame);
    }
    return true;
  }

  private void beginEager() throws ProtocolException {
    peer.charge(length);
    Mailbox mailbox = mailboxes.get(frame.mailbox);
    receive = mailbox == null ? null : mailbox.takeReceive(frame.source, frame.tag);
    if (receive != null) {
      receive.match(peer, frame.source, frame.tag, length);
      begin(receive.memory, receive.at, receive.bytes);
    } else {
      arrival = pools.arrival(peer, frame, length, 0);
      begin(arrival.data, 0, length);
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

  private void took(int count) {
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
    Arrival whole = arrival;
    receive = null;
    arrival = null;
    target = Buffers.NOTHING;
    if (filled == null) {
      // A receive may have been posted since the header came.
      peer.arrived(frame.mailbox, requireNonNull(whole));
    } else if (frame.kind == Frame.EAGER) {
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
    arrival = null;
    direct = null;
    target = Buffers.NOTHING;
  }
}
