package io.weft.component.mux;

import io.weft.internal.buffer.ByteQueue;
import io.weft.internal.buffer.WakeupSlot;
import io.weft.spi.Direction;
import io.weft.spi.Link;
import io.weft.spi.Watch;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Random;

/** One end of a link in memory, which moves few bytes at a time. */
final class MemoryLink implements Link {
  private static final int CAPACITY = 100_000;

  private static final class Pipe {
    final ByteQueue bytes = new ByteQueue();
    final WakeupSlot reader = new WakeupSlot();
    final WakeupSlot writer = new WakeupSlot();
    boolean closed;
  }

  private final Pipe in;
  private final Pipe out;
  private final Random random;

  private MemoryLink(Pipe in, Pipe out, Random random) {
    this.in = in;
    this.out = out;
    this.random = random;
  }

  static List<MemoryLink> pair(long seed) {
    Pipe one = new Pipe();
    Pipe other = new Pipe();
    return List.of(
        new MemoryLink(one, other, new Random(seed)),
        new MemoryLink(other, one, new Random(~seed)));
  }

  @Override
  public int read(ByteBuffer dst) throws IOException {
    synchronized (in) {
      if (in.closed) {
        throw new IOException("it is cut");
      }
      int count = (int) Math.min(in.bytes.size(), step(dst));
      in.bytes.copy(0, dst, count);
      in.bytes.drop(count);
      in.writer.ring();
      return count;
    }
  }

  @Override
  public int write(ByteBuffer src) {
    synchronized (out) {
      int count = (int) Math.min(CAPACITY - out.bytes.size(), step(src));
      out.bytes.put(src, count);
      out.reader.ring();
      return count;
    }
  }

  private int step(ByteBuffer buffer) {
    return Math.min(buffer.remaining(), 1 + random.nextInt(1 << random.nextInt(18)));
  }

  @Override
  public boolean flush() {
    return true;
  }

  @Override
  public void closeWrite() {
    close();
  }

  @Override
  public boolean ready(Direction direction, Watch watch) {
    Pipe pipe = direction == Direction.READ ? in : out;
    synchronized (pipe) {
      (direction == Direction.READ ? pipe.reader : pipe.writer).arm(watch);
      return pipe.closed
          || (direction == Direction.READ ? pipe.bytes.size() > 0 : pipe.bytes.size() < CAPACITY);
    }
  }

  @Override
  public void close() {
    for (Pipe pipe : List.of(in, out)) {
      synchronized (pipe) {
        pipe.closed = true;
        pipe.reader.ring();
      }
    }
  }
}
