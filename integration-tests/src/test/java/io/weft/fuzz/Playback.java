package io.weft.fuzz;

import io.weft.spi.Direction;
import io.weft.spi.Link;
import io.weft.spi.Watch;
import io.weft.support.flow.Frames;
import io.weft.support.link.BlockingLink;
import java.nio.ByteBuffer;

/** A link that gives an input in small pieces and then ends. What is written to it is dropped. */
public final class Playback implements Link {
  private final ByteBuffer input;
  private final int pieceBytes;

  public Playback(byte[] input) {
    this.input = ByteBuffer.wrap(input);
    this.pieceBytes = 1 + input.length % 61;
  }

  public static BlockingLink blocking(byte[] input) {
    return new BlockingLink(new Playback(input), "the input");
  }

  /** Splits an input into frames as a wire does, and runs {@code between} after each piece. */
  public static void frames(byte[] input, Frames.Handler handler, Parser.Reader between)
      throws Exception {
    Playback link = new Playback(input);
    Frames frames = new Frames();
    ByteBuffer arrived = ByteBuffer.allocate(128);
    while (link.read(arrived) >= 0) {
      frames.split(arrived.flip(), handler);
      arrived.compact();
      between.read(input);
    }
  }

  @Override
  public int read(ByteBuffer dst) {
    if (!input.hasRemaining()) {
      return -1;
    }
    int count = Math.min(pieceBytes, Math.min(input.remaining(), dst.remaining()));
    dst.put(input.slice(input.position(), count));
    input.position(input.position() + count);
    return count;
  }

  @Override
  public int write(ByteBuffer src) {
    int count = src.remaining();
    src.position(src.limit());
    return count;
  }

  @Override
  public boolean flush() {
    return true;
  }

  @Override
  public void closeWrite() {}

  @Override
  public boolean ready(Direction direction, Watch watch) {
    return true;
  }

  @Override
  public void close() {}
}
