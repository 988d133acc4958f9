package io.weft.support.compress;

import io.weft.spi.Direction;
import io.weft.spi.FilterLink;
import io.weft.spi.Link;
import io.weft.spi.Watch;
import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * Frames a stream as compressed blocks and raw runs, for any {@link Codec}.
 *
 * <p>Each direction is a series of frames. Numbers are unsigned and big-endian, and their widths in
 * bytes are in brackets. This is wire version 1, which both ends compare before the link opens.
 *
 * <pre>
 * RAW    0x01  length[3]            length bytes as they are   1 &lt;= length &lt;= maxRunBytes
 * BLOCK  0x02  length[3]  plain[4]  length bytes of the codec  1 &lt;= length &lt; plain &lt;= 64 KiB
 * END    0x03  0[3]                 the clean end; nothing follows
 * </pre>
 *
 * <p>Any other header, a block that does not give {@code plain} bytes, and a stream that stops
 * before END all fail the read. There is no checksum: keeping bytes intact is for the link below.
 */
public final class CompressingLink extends FilterLink {
  /** The version of the layout, for a filter's descriptor. */
  public static final int WIRE_VERSION = 1;

  private final FrameDecoder input;
  private final FrameEncoder output;

  /** Makes a link that compresses whatever shrinks. */
  public CompressingLink(Link below, Codec codec) {
    this(below, codec, CompressionPolicy.NONE);
  }

  /** Makes a link that compresses only while the link below is slower than the codec. */
  public static CompressingLink adaptive(Link below, Codec codec) {
    return new CompressingLink(below, codec, new AdaptiveCompression(System::nanoTime));
  }

  CompressingLink(Link below, Codec codec, CompressionPolicy policy) {
    super(below);
    input = new FrameDecoder(below, codec);
    output = new FrameEncoder(below, codec, policy);
  }

  @Override
  public int read(ByteBuffer dst) throws IOException {
    return input.read(dst);
  }

  @Override
  public int write(ByteBuffer src) throws IOException {
    return output.write(src);
  }

  @Override
  public boolean flush() throws IOException {
    return output.flush();
  }

  @Override
  public void closeWrite() {
    output.queueEnd();
  }

  @Override
  public boolean ready(Direction direction, Watch watch) throws IOException {
    boolean here = direction == Direction.READ ? input.ready() : output.ready();
    return here || below.ready(direction, watch);
  }
}
