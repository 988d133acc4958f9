package io.weft.cli.forward;

import io.weft.Poller;
import io.weft.spi.Deadline;
import io.weft.support.link.BlockingLink;
import io.weft.support.link.SocketLink;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The end of a bridge that is a local program's socket. Until its output is shut down, a TCP socket
 * is reset however it closes, even if this process is killed.
 */
final class SocketEnd implements BridgeEnd {
  private static final int MAX_READ_AHEAD_BYTES = 16 * 1024;

  private final SocketChannel socket;
  private final String label;
  private volatile BlockingLink link;
  private @Nullable ByteBuffer unread;
  private boolean outputShut;

  /**
   * Takes over a connected socket, and closes it on failure.
   *
   * @param label starts the message of each failure
   */
  SocketEnd(SocketChannel socket, String label) throws IOException {
    this.socket = socket;
    this.label = label;
    this.link = new BlockingLink(new SocketLink(socket), label);
  }

  /** Waits for exactly that many bytes of a handshake. */
  byte[] read(int count, Deadline deadline) throws IOException {
    ByteBuffer bytes = ByteBuffer.allocate(count);
    link.readFully(bytes, deadline);
    return bytes.array();
  }

  /** Writes all of a handshake's message. */
  void write(ByteBuffer src) throws IOException {
    link.write(src, Deadline.NONE);
  }

  /** Releases the selector that waiting in a handshake has opened, which takes two descriptors. */
  synchronized void endHandshake() throws IOException {
    link = new BlockingLink(link.detach(), label);
  }

  /** Buffers a little of what has arrived, and so throws if the program has reset the socket. */
  void readAhead() throws IOException {
    link.readAhead(MAX_READ_AHEAD_BYTES);
  }

  /** Puts back all that has been read, for another bridge. */
  void unread(ByteBuffer bytes) {
    unread = bytes;
  }

  @Override
  public <T> Poller.Key register(Poller<T> poller, T attachment) {
    return poller.register(socket, attachment);
  }

  @Override
  public int tryRead(ByteBuffer dst) throws IOException {
    ByteBuffer first = unread;
    if (first == null) {
      return link.tryRead(dst);
    }
    int count = Math.min(first.remaining(), dst.remaining());
    dst.put(first.slice(first.position(), count));
    unread = first.position(first.position() + count).hasRemaining() ? first : null;
    return count;
  }

  /** The poller sees only the socket, and not the bytes that were read ahead. */
  @Override
  public boolean wantsAnotherRead() {
    return unread != null || link.bytesAhead() > 0;
  }

  @Override
  public int tryWrite(ByteBuffer src) throws IOException {
    return link.tryWrite(src);
  }

  @Override
  public boolean tryFlush() {
    return true;
  }

  @Override
  public void tryShutdownOutput() throws IOException {
    link.queueEnd();
    outputShut = true;
  }

  @Override
  public CompletableFuture<Boolean> finish() {
    if (outputShut && link.inputEnded()) {
      link.close();
    } else {
      link.finish();
    }
    return CompletableFuture.completedFuture(true);
  }

  @Override
  public synchronized void abort() {
    if (link.isOpen()) {
      link.close();
    }
  }

  @Override
  public String toString() {
    return label;
  }
}
