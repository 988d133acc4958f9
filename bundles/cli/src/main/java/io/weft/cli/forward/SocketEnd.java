package io.weft.cli.forward;

import io.weft.spi.Deadline;
import io.weft.support.link.BlockingLink;
import io.weft.support.link.SocketLink;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;

/**
 * The end of a bridge that is a local program's socket. Until its output is shut down, a TCP socket
 * is reset however it closes, even if this process is killed.
 */
final class SocketEnd implements BridgeEnd {
  private static final int MAX_READ_AHEAD_BYTES = 64 * 1024;

  private final BlockingLink link;

  /** The bytes that {@link #readAhead} has buffered. Only the reading thread uses it. */
  private ByteBuffer ahead = ByteBuffer.allocate(0);

  /**
   * Takes over a connected socket, and closes it on failure.
   *
   * @param label starts the message of each failure
   */
  SocketEnd(SocketChannel socket, String label) throws IOException {
    link = new BlockingLink(new SocketLink(socket), label);
  }

  /** Returns exactly that many bytes. */
  byte[] read(int count, Deadline deadline) throws IOException {
    ByteBuffer bytes = ByteBuffer.allocate(count);
    link.readFully(bytes, deadline);
    return bytes.array();
  }

  /** Buffers a little of what has arrived, and so throws if the program has reset the socket. */
  void readAhead() throws IOException {
    if (ahead.capacity() == 0) {
      ahead = ByteBuffer.allocate(MAX_READ_AHEAD_BYTES).flip();
    }
    int count = 1;
    for (ahead.compact(); ahead.hasRemaining() && count > 0; ) {
      count = link.tryRead(ahead);
    }
    ahead.flip();
  }

  @Override
  public int read(ByteBuffer dst) throws IOException {
    if (ahead.hasRemaining()) {
      int count = Math.min(ahead.remaining(), dst.remaining());
      dst.put(ahead.slice(ahead.position(), count));
      ahead.position(ahead.position() + count);
      return count;
    }
    return link.read(dst, Deadline.NONE);
  }

  @Override
  public void write(ByteBuffer src) throws IOException {
    link.write(src, Deadline.NONE);
  }

  @Override
  public void shutdownOutput() throws IOException {
    link.closeWrite(Deadline.NONE, BlockingLink.NO_TIMEOUT);
  }

  @Override
  public void close() {
    link.finish();
  }

  @Override
  public void abort() {
    if (link.isOpen()) {
      link.close();
    }
  }
}
