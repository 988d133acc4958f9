package io.weft.runtime.session;

import io.weft.spi.Direction;
import io.weft.spi.Link;
import io.weft.spi.Watch;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.List;

/** One end of an unbounded byte stream in memory, with no acknowledgements of its own. */
final class MemoryLink implements Link {
  private static final class Pipe {
    final ArrayDeque<Byte> bytes = new ArrayDeque<>();
    boolean ended;
    boolean closed;
    Watch reader;

    synchronized void update(Runnable change) {
      change.run();
      if (reader != null) {
        reader.wake();
      }
    }
  }

  private final Pipe in;
  private final Pipe out;

  private MemoryLink(Pipe in, Pipe out) {
    this.in = in;
    this.out = out;
  }

  static List<Link> pair() {
    Pipe one = new Pipe();
    Pipe other = new Pipe();
    return List.of(new MemoryLink(one, other), new MemoryLink(other, one));
  }

  @Override
  public int read(ByteBuffer dst) throws IOException {
    synchronized (in) {
      if (in.bytes.isEmpty() && in.ended) {
        return -1;
      }
      if (in.bytes.isEmpty() && in.closed) {
        throw new IOException("reset by the peer");
      }
      int count = Math.min(dst.remaining(), in.bytes.size());
      for (int i = 0; i < count; i++) {
        dst.put(in.bytes.remove());
      }
      return count;
    }
  }

  @Override
  public int write(ByteBuffer src) {
    int count = src.remaining();
    out.update(
        () -> {
          while (src.hasRemaining()) {
            out.bytes.add(src.get());
          }
        });
    return count;
  }

  @Override
  public boolean flush() {
    return true;
  }

  @Override
  public void closeWrite() {
    out.update(() -> out.ended = true);
  }

  @Override
  public boolean ready(Direction direction, Watch watch) {
    if (direction == Direction.WRITE) {
      return true;
    }
    synchronized (in) {
      in.reader = watch;
      return !in.bytes.isEmpty() || in.ended || in.closed;
    }
  }

  @Override
  public void close() {
    out.update(() -> out.closed = true);
  }
}
