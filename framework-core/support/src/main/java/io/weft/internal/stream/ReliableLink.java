package io.weft.internal.stream;

import io.weft.spi.Direction;
import io.weft.spi.Link;
import io.weft.spi.Watch;
import io.weft.support.flow.Frames;
import io.weft.support.flow.Wire;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Presents a {@link ReliableStream} as a link. A subclass manages the links that carry it. */
public abstract class ReliableLink<S extends ReliableStream> implements Link {
  protected final S stream;

  protected ReliableLink(S stream) {
    this.stream = stream;
  }

  /** Calls {@link Wire#send} on each wire that may have frames due. */
  protected abstract void send();

  /** Reads a wire on the caller's thread if that is possible, as {@link Wire#receive} does. */
  protected boolean receive() {
    return false;
  }

  /** Tells the wires who waits for them, as {@link Wire#awaitedBy} does. */
  protected void awaitedBy(Watch watch) {}

  @Override
  public final int read(ByteBuffer dst) throws IOException {
    int count = stream.inbox.read(dst);
    if (count == 0 && receive()) {
      count = stream.inbox.read(dst);
    }
    if (count > 0 && stream.inbox.grant() > 0) {
      send();
    }
    return count;
  }

  @Override
  public final int write(ByteBuffer src) throws IOException {
    int count = 0;
    for (int step; src.hasRemaining() && (step = stream.write(src)) > 0; ) {
      count += step;
    }
    if (count > 0) {
      send();
    }
    return count;
  }

  /** The wires' own threads send what is left. */
  @Override
  public final boolean flush() {
    return true;
  }

  @Override
  public final void closeWrite() {
    stream.end();
    send();
  }

  @Override
  public final boolean linger() throws IOException {
    return confirmed();
  }

  @Override
  public final boolean confirmed() throws IOException {
    return stream.confirmed();
  }

  @Override
  public final boolean ready(Direction direction, Watch watch) {
    awaitedBy(watch);
    if (direction == Direction.READ) {
      return stream.inbox.ready(watch);
    }
    stream.writer.arm(watch);
    return stream.writable();
  }

  /** Connects a channel of the stream to a {@link Wire}. */
  protected abstract static class ChannelEnd<C extends ReliableStream.Channel>
      implements Wire.End, Frames.Handler {
    private static final int SMALL_BUFFER_BYTES = 2 * 1024;
    private static final int MAX_SMALL_DATA_BYTES = SMALL_BUFFER_BYTES - 5 * Frames.HEADER_BYTES;

    protected final C channel;
    private final int bulkBufferBytes;
    private final Frames frames = new Frames();
    private ByteBuffer out = ByteBuffer.allocate(SMALL_BUFFER_BYTES);

    /** Only a channel with bulk data allocates a buffer for {@code backlogBytes} and headers. */
    protected ChannelEnd(C channel, int backlogBytes) {
      this.bulkBufferBytes = backlogBytes + 1024;
      this.channel = channel;
    }

    @Override
    public @Nullable ByteBuffer outgoing() {
      if (out.capacity() < bulkBufferBytes && channel.unsent() > MAX_SMALL_DATA_BYTES) {
        out = ByteBuffer.allocate(bulkBufferBytes);
      }
      channel.fill(out.clear());
      return out.flip().hasRemaining() ? out : null;
    }

    @Override
    public final void received(ByteBuffer bytes) throws IOException {
      frames.split(bytes, this);
    }

    @Override
    public void frame(int type, long first, long second) throws IOException {
      channel.frame(type, first, second);
    }

    @Override
    public final void data(long offset, int before, ByteBuffer piece) throws IOException {
      channel.data(offset, before, piece);
    }

    @Override
    public final void dataEnded(int length) throws IOException {
      channel.dataEnded(length);
    }
  }
}
