package io.weft.mpi.p2p;

import static java.util.Objects.requireNonNull;

import io.weft.Connection;
import io.weft.Poller;
import io.weft.mpi.data.Fault;
import io.weft.mpi.data.MessageData;
import io.weft.mpi.progress.ProgressEngine;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Writes the frames for one peer. Headers and short payloads are batched in a pooled staging
 * buffer. A long payload is written straight from the program's memory, if a link can address it.
 */
final class FrameSender {
  /** Below this, a copy costs less than a second write. */
  private static final int DIRECT_BYTES = 16 * 1024;

  private final RankPeer peer;
  private final ProgressEngine progress;
  private final MessagePools pools;
  private final PeerFailureHandler failures;
  private final Consumer<RankPeer> dialer;
  private final ArrayDeque<MpiFrame> frames = new ArrayDeque<>();

  /** Granted messages. They go when no other frame waits. */
  private final ArrayDeque<MpiFrame> granted = new ArrayDeque<>();

  /** Sends that are done once all that has been staged is flushed. */
  private final ArrayDeque<Transfer> staged = new ArrayDeque<>();

  private @Nullable Connection connection;
  private Poller.@Nullable Key key;

  /** Held for as long as anything is left to write to the connection. */
  private MessagePools.@Nullable Stage stage;

  /** The send whose payload is being written, and how much of the frame is not yet staged. */
  private @Nullable Transfer current;

  private int left;
  private @Nullable ByteBuffer direct;
  private boolean blocked;

  FrameSender(
      RankPeer peer, ProtocolState state, PeerFailureHandler failures, Consumer<RankPeer> dialer) {
    this.peer = peer;
    this.progress = state.progress();
    this.pools = state.pools();
    this.failures = failures;
    this.dialer = dialer;
  }

  void open(Connection opened, Poller.Key pollerKey) {
    connection = opened;
    key = pollerKey;
  }

  /** Tells whether a message of that length is short, and would be the next on the connection. */
  boolean takesInline(long bytes) {
    return bytes < DIRECT_BYTES && stage == null && connection != null;
  }

  /** Copies an eager message that {@link #takesInline}, and writes it. */
  Transfer writeInline(int mailbox, int source, int tag, MessageData data) {
    Connection out = requireNonNull(connection);
    MessagePools.Stage held = pools.stage();
    int bytes = (int) data.bytes();
    ByteBuffer buffer = held.buffer().limit(MpiFrame.HEADER_BYTES + bytes);
    MpiFrame.putEnvelope(buffer, 0, MpiFrame.EAGER, bytes, mailbox, source, tag);
    data.read(0, held.memory(), MpiFrame.HEADER_BYTES, bytes);
    try {
      if (writeAll(out, buffer) && out.tryFlush()) {
        pools.put(held);
        return pools.sent;
      }
    } catch (IOException e) {
      return finishLater(out, held, e);
    }
    return finishLater(out, held, null);
  }

  /** Returns a send for the staged message, which the link has not taken or flushed. */
  private Transfer finishLater(
      Connection out, MessagePools.Stage held, @Nullable IOException broken) {
    Transfer send = pools.transfer();
    send.frame.kind = MpiFrame.EAGER;
    staged.add(send);
    stage = held;
    if (broken == null) {
      write(out);
    } else {
      failures.loseAfterReading(peer, broken);
    }
    return send;
  }

  void add(MpiFrame frame) {
    if (peer.failure == null) {
      frames.add(frame);
      if (connection != null) {
        write(connection);
      } else {
        dialer.accept(peer);
      }
    }
  }

  void addGranted(MpiFrame frame) {
    granted.add(frame);
    write(requireNonNull(connection));
  }

  void resume() {
    if (blocked && connection != null) {
      write(connection);
    }
  }

  boolean isIdle() {
    return !blocked && frames.isEmpty();
  }

  private void write(Connection out) {
    try {
      boolean full = !drain(out);
      if (full != blocked) {
        blocked = full;
        requireNonNull(key).interest(true, full);
        progress.signalEvent();
      }
    } catch (IOException e) {
      failures.loseAfterReading(peer, e);
    }
  }

  /** Returns true if nothing is left to write. */
  private boolean drain(Connection out) throws IOException {
    MessagePools.Stage held = stage != null ? stage : pools.stage();
    stage = held;
    while (true) {
      if (!writeAll(out, held.buffer()) || (direct != null && !writeAll(out, direct))) {
        return false;
      }
      if (direct != null) {
        direct = null;
        advance(left);
      }
      if (!staged.isEmpty() && out.tryFlush()) {
        finishStaged();
      }
      if (current == null && frames.isEmpty() && granted.isEmpty()) {
        break;
      }
      fill(held);
    }
    if (!out.tryFlush()) {
      return false;
    }
    finishStaged();
    stage = null;
    pools.put(held);
    return true;
  }

  private void finishStaged() {
    for (Transfer send; (send = staged.poll()) != null; ) {
      send.finish();
    }
  }

  private static boolean writeAll(Connection out, ByteBuffer bytes) throws IOException {
    while (bytes.hasRemaining()) {
      if (out.tryWrite(bytes) == 0) {
        return false;
      }
    }
    return true;
  }

  private void fill(MessagePools.Stage held) {
    ByteBuffer buffer = held.buffer().clear();
    while (direct == null && buffer.remaining() >= MpiFrame.CONTROL_BYTES) {
      if (current != null) {
        int count = Math.min(left, buffer.remaining());
        current.data.read(current.moved, held.memory(), buffer.position(), count);
        buffer.position(buffer.position() + count);
        advance(count);
      } else {
        MpiFrame frame = frames.isEmpty() ? granted.peek() : frames.poll();
        if (frame == null) {
          break;
        }
        begin(frame, buffer);
      }
    }
    buffer.flip();
  }

  private void begin(MpiFrame frame, ByteBuffer buffer) {
    left = 0;
    if (MpiFrame.hasPayload(frame.kind)) {
      Transfer send = requireNonNull(frame.send);
      current = send;
      left =
          (int)
              (frame.kind == MpiFrame.EAGER
                  ? send.bytes
                  : Math.min(send.bytes - send.moved, MpiFrame.DATA_BYTES));
      if (left >= DIRECT_BYTES) {
        direct = send.data.view(send.moved, left);
      }
    }
    frame.putHeader(buffer, left);
  }

  private void advance(int count) {
    Transfer send = requireNonNull(current);
    send.moved += count;
    left -= count;
    if (left == 0) {
      current = null;
      if (send.moved == send.bytes) {
        if (send.frame.kind == MpiFrame.DATA) {
          granted.remove();
        }
        staged.add(send);
      }
    }
  }

  void fail(Fault fault) {
    if (current != null) {
      staged.add(current);
    }
    granted.forEach(frames::add);
    frames.stream()
        .filter(frame -> MpiFrame.hasPayload(frame.kind))
        .forEach(frame -> staged.add(requireNonNull(frame.send)));
    staged.forEach(send -> send.fail(fault));
    staged.clear();
    frames.clear();
    granted.clear();
    connection = null;
    current = null;
    direct = null;
    stage = null;
    blocked = false;
  }
}
