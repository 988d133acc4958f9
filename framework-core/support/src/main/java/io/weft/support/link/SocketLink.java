package io.weft.support.link;

import io.weft.internal.lifecycle.Resources;
import io.weft.internal.text.Text;
import io.weft.spi.Direction;
import io.weft.spi.Link;
import io.weft.spi.Watch;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.util.Objects;
import jdk.net.ExtendedSocketOptions;
import org.jspecify.annotations.Nullable;

/**
 * A link on a connected TCP socket, or on a Unix socket, where a break can look like an end.
 *
 * <p>The kernel ends a dead process's sockets just as it ends a finished stream. So the socket is
 * set to reset on close until {@link #closeWrite}, and then only a clean end looks like one.
 *
 * <p>A reset is thrown as a plain {@link SocketException}. So is a timeout of the connection, if a
 * write is the first to meet it.
 */
public final class SocketLink implements Link {
  /** The JDK copies all of a heap buffer for each call, however little the socket then takes. */
  private static final int MAX_BYTES_PER_CALL = 256 * 1024;

  /** A peer that sends this much to a closed connection gets a reset. */
  static final int MAX_DISCARDED_BYTES = 8 << 20;

  // A silent peer times out after 15 + 6 x 5 = 45 s. The kernel of a paused one still answers.
  private static final int KEEPALIVE_IDLE_SECONDS = 15;
  private static final int KEEPALIVE_INTERVAL_SECONDS = 5;
  private static final int KEEPALIVE_PROBES = 6;

  private final SocketChannel socket;
  private long discardedBytes;
  private volatile boolean endDeferred;

  // Guarded by this.
  private long sentBytes;
  private @Nullable String resetSeenByWriter;

  /** Takes over a connected socket, and closes it on failure. */
  public SocketLink(SocketChannel socket) throws IOException {
    this.socket = socket;
    try {
      socket.configureBlocking(false);
      socket.setOption(StandardSocketOptions.SO_LINGER, 0);
      if (socket.supportedOptions().contains(StandardSocketOptions.TCP_NODELAY)) {
        socket.setOption(StandardSocketOptions.TCP_NODELAY, true);
      }
      if (socket.getRemoteAddress() instanceof InetSocketAddress peer
          && !peer.getAddress().isLoopbackAddress()) {
        enableKeepAlive(socket);
      }
    } catch (IOException e) {
      socket.close();
      throw e;
    }
  }

  private static void enableKeepAlive(SocketChannel socket) throws IOException {
    socket.setOption(StandardSocketOptions.SO_KEEPALIVE, true);
    if (socket.supportedOptions().contains(ExtendedSocketOptions.TCP_KEEPIDLE)) {
      socket.setOption(ExtendedSocketOptions.TCP_KEEPIDLE, KEEPALIVE_IDLE_SECONDS);
      socket.setOption(ExtendedSocketOptions.TCP_KEEPINTERVAL, KEEPALIVE_INTERVAL_SECONDS);
      socket.setOption(ExtendedSocketOptions.TCP_KEEPCOUNT, KEEPALIVE_PROBES);
    }
  }

  @Override
  public int read(ByteBuffer dst) throws IOException {
    int limit = narrow(dst);
    try {
      int count = socket.read(dst);
      if (count < 0) {
        checkEndIsClean();
      }
      return count;
    } finally {
      dst.limit(limit);
    }
  }

  /** The kernel reports a reset once. If a write got that report, a read sees a plain end. */
  private synchronized void checkEndIsClean() throws SocketException {
    if (resetSeenByWriter != null) {
      throw new SocketException(resetSeenByWriter);
    }
  }

  @Override
  public synchronized int write(ByteBuffer src) throws IOException {
    int limit = narrow(src);
    try {
      return send(src);
    } catch (IOException e) {
      return retry(src, e);
    } finally {
      src.limit(limit);
    }
  }

  private int send(ByteBuffer src) throws IOException {
    int count = socket.write(src);
    sentBytes += count;
    return count;
  }

  /**
   * Repeats a failed write to tell a reset from EPIPE, which is what a reset after a clean end
   * gives. The JDK hides errno, and its message is in the user's language. But every write after
   * the first failure gives EPIPE, so the first was EPIPE exactly if the two messages are equal.
   */
  private int retry(ByteBuffer src, IOException first) throws IOException {
    try {
      return send(src);
    } catch (IOException second) {
      if (Objects.equals(first.getMessage(), second.getMessage())) {
        throw first;
      }
      resetSeenByWriter = Text.reason(first);
      throw new SocketException(resetSeenByWriter, first);
    }
  }

  /** Shortens a long heap buffer for one call, and returns the limit to put back. */
  private static int narrow(ByteBuffer buffer) {
    int limit = buffer.limit();
    if (!buffer.isDirect() && buffer.remaining() > MAX_BYTES_PER_CALL) {
      buffer.limit(buffer.position() + MAX_BYTES_PER_CALL);
    }
    return limit;
  }

  @Override
  public boolean flush() {
    return true;
  }

  /** The option comes first, since macOS refuses options once both directions are shut down. */
  @Override
  public void closeWrite() throws IOException {
    socket.setOption(StandardSocketOptions.SO_LINGER, -1);
    socket.shutdownOutput();
  }

  @Override
  public boolean deferEnd() throws IOException {
    socket.setOption(StandardSocketOptions.SO_LINGER, -1);
    endDeferred = true;
    return true;
  }

  @Override
  public boolean ready(Direction direction, Watch watch) throws IOException {
    watch.channel(
        socket, direction == Direction.READ ? SelectionKey.OP_READ : SelectionKey.OP_WRITE);
    return false;
  }

  /** Bytes that reach a closed socket make the kernel drop whatever it has yet to send. */
  @Override
  public synchronized boolean linger() throws IOException {
    return (!endDeferred && discardInput()) || sentBytes == 0;
  }

  /** Returns true if the input has ended, or is too much. */
  private boolean discardInput() throws IOException {
    ByteBuffer scratch = ByteBuffer.allocate(8192);
    int count;
    while ((count = socket.read(scratch.clear())) > 0 && discardedBytes < MAX_DISCARDED_BYTES) {
      discardedBytes += count;
    }
    return count != 0;
  }

  @Override
  public void close() {
    if (endDeferred) {
      // With unread input a close alone would send a reset, and no end before it.
      Resources.closeQuietly(socket::shutdownOutput);
    }
    Resources.closeQuietly(socket);
  }
}
