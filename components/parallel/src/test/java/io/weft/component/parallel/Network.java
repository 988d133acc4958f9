package io.weft.component.parallel;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.internal.buffer.ByteQueue;
import io.weft.support.flow.Frames;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.BooleanSupplier;

/** Two ends and their lanes, on a clock that goes by in steps of a millisecond. */
final class Network {
  static final int BUFFER_BYTES = 4 << 20;

  /** Far more than a slow lane should be given. */
  private static final int SOCKET_BYTES = 4 << 20;

  private static final int MILLIS_PER_TICK = 10;

  final End near = new End(1);
  final End far = new End(2);
  final List<SimulatedLane> lanes = new ArrayList<>();
  long millis;

  /** A writer and a reader, who checks each byte. */
  final class End {
    final StripedStream stream = new StripedStream(BUFFER_BYTES, () -> millis * 1_000_000);
    final List<Pipe> pipes = new ArrayList<>();
    final int salt;
    long toWrite;
    int writeBytes = 100_000;
    int readBytesPerMilli = Integer.MAX_VALUE;
    long written;
    long read;
    boolean sawEnd;

    End(int salt) {
      this.salt = salt;
    }

    private void step(End other) throws IOException {
      for (int count = 1; count > 0 && written < toWrite && stream.writable(); written += count) {
        int size = (int) Math.min(writeBytes, toWrite - written);
        count = stream.write(Pattern.at(written + salt, size));
      }
      for (long left = readBytesPerMilli, count = 1; left > 0 && count > 0; left -= count) {
        count = stream.inbox.read(scratch.clear().limit((int) Math.min(left, scratch.capacity())));
        sawEnd |= count < 0;
        assertEquals(Pattern.at(read + other.salt, scratch.position()), scratch.flip());
        read += scratch.limit();
      }
      if (millis % MILLIS_PER_TICK == 0) {
        stream.tick();
      }
      long due = stream.takeDue();
      pipes.forEach(pipe -> pipe.fill(due));
      assertTrue(stream.earlyBytes() <= BUFFER_BYTES + 32 * 1024, "it holds too much");
    }
  }

  /** Bytes that depend on their place, with a period that no size here shares. */
  private static final class Pattern {
    private static final int PERIOD = 1_000_003;
    private static final byte[] BYTES = new byte[2 * PERIOD];

    static {
      new Random(1).nextBytes(BYTES);
      System.arraycopy(BYTES, 0, BYTES, PERIOD, PERIOD);
    }

    static ByteBuffer at(long offset, int size) {
      return ByteBuffer.wrap(BYTES, (int) (offset % PERIOD), size);
    }
  }

  private final ByteBuffer scratch = ByteBuffer.allocate(200_000);

  /** One lane, with the same speed and delay in both directions. */
  final class SimulatedLane {
    final long bit = 1L << lanes.size();
    final Pipe out;
    final Pipe back;
    final int delayMillis;
    int bytesPerMilli;

    private SimulatedLane(int bytesPerMilli, int delayMillis) {
      this.bytesPerMilli = bytesPerMilli;
      this.delayMillis = delayMillis;
      StripedStream.Lane atNear = near.stream.newLane(lanes.size());
      StripedStream.Lane atFar = far.stream.newLane(lanes.size());
      out = new Pipe(this, atNear, atFar);
      back = new Pipe(this, atFar, atNear);
      near.pipes.add(out);
      far.pipes.add(back);
    }

    /** Loses all that is on its way. */
    void cut() {
      if (near.pipes.remove(out) && far.pipes.remove(back)) {
        out.from.remove();
        back.from.remove();
      }
    }
  }

  private record Packet(long dueMillis, ByteBuffer bytes) {}

  /** One direction of a road: a socket's buffer, and then the delay. */
  final class Pipe {
    private final SimulatedLane lane;
    private final StripedStream.Lane from;
    private final StripedStream.Lane to;
    private final ByteQueue socket = new ByteQueue();
    private final ArrayDeque<Packet> flying = new ArrayDeque<>();
    private final Frames frames = new Frames();
    private ByteBuffer rest = ByteBuffer.allocate(0);
    private boolean woken;
    long taken;

    Pipe(SimulatedLane lane, StripedStream.Lane from, StripedStream.Lane to) {
      this.lane = lane;
      this.from = from;
      this.to = to;
    }

    /** As a wire does, it asks for frames only from when it is told until there are none. */
    private void fill(long due) {
      woken |= (due & lane.bit) != 0;
      while (woken && socket.size() < SOCKET_BYTES) {
        from.fill(scratch.clear());
        woken = scratch.flip().hasRemaining();
        taken += scratch.remaining();
        socket.put(scratch, scratch.remaining());
      }
    }

    private void move() throws IOException {
      int count = (int) Math.min(socket.size(), lane.bytesPerMilli);
      if (count > 0) {
        ByteBuffer bytes = ByteBuffer.allocate(count);
        socket.copy(0, bytes, count);
        socket.drop(count);
        flying.add(new Packet(millis + lane.delayMillis, bytes.flip()));
      }
      while (!flying.isEmpty() && flying.peek().dueMillis() <= millis) {
        ByteBuffer bytes = flying.remove().bytes();
        rest =
            ByteBuffer.allocate(rest.remaining() + bytes.remaining()).put(rest).put(bytes).flip();
        frames.split(rest, to);
      }
    }
  }

  SimulatedLane add(int bytesPerMilli, int delayMillis) {
    SimulatedLane lane = new SimulatedLane(bytesPerMilli, delayMillis);
    lanes.add(lane);
    return lane;
  }

  void run(long forMillis) throws IOException {
    for (long end = millis + forMillis; millis < end; millis++) {
      near.step(far);
      far.step(near);
      for (End side : List.of(near, far)) {
        for (Pipe pipe : side.pipes) {
          pipe.move();
        }
      }
    }
  }

  /** Returns how many milliseconds passed until the condition held. */
  long runUntil(BooleanSupplier condition) throws IOException {
    long start = millis;
    while (!condition.getAsBoolean()) {
      assertTrue(millis - start < 600_000, "the stream is stuck");
      run(1);
    }
    return millis - start;
  }

  /** Sends all that it can for that long, and returns the bytes that were read each millisecond. */
  long rateOver(int forMillis) throws IOException {
    near.toWrite = Long.MAX_VALUE;
    long before = far.read;
    run(forMillis);
    return (far.read - before) / forMillis;
  }
}
