package io.weft.cli.transfer;

import io.weft.Connection;
import io.weft.cli.transfer.TransferMessage.KeepAlive;
import io.weft.internal.framing.FrameReader;
import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Sends and receives messages and file data on a connection. Small writes are buffered, so that
 * many small files share one system call, and large ones are not. Not thread-safe.
 */
final class TransferChannel {
  private static final int BUFFER_BYTES = 128 * 1024;

  /** The longest time that output stays buffered, so that a slow scan causes no timeout. */
  private static final long FLUSH_INTERVAL_NANOS = 200_000_000;

  private final Connection connection;
  private final ByteBuffer in = ByteBuffer.allocate(BUFFER_BYTES).flip();
  private final ByteBuffer out = ByteBuffer.allocate(BUFFER_BYTES);
  private final ByteBuffer header = ByteBuffer.allocate(Integer.BYTES);
  private long flushedAtNanos = System.nanoTime();
  private boolean flushed;
  private @Nullable TransferMessage unread;

  TransferChannel(Connection connection) {
    this.connection = connection;
  }

  void write(TransferMessage message) throws IOException {
    write(FrameReader.frame(message.encode()));
  }

  void write(ByteBuffer bytes) throws IOException {
    if (bytes.remaining() > out.remaining() || flushIsDue()) {
      flush();
    }
    if (bytes.remaining() > out.remaining()) {
      connection.write(bytes);
    } else {
      out.put(bytes);
    }
  }

  /** Sends a keep-alive if nothing has been flushed recently. */
  void keepAlive() throws IOException {
    if (flushIsDue()) {
      write(new KeepAlive());
      flush();
    }
  }

  private boolean flushIsDue() {
    return System.nanoTime() - flushedAtNanos > FLUSH_INTERVAL_NANOS;
  }

  /** Tells whether anything was passed to the connection since the last call. */
  boolean flushedSinceAsked() {
    boolean answer = flushed;
    flushed = false;
    return answer;
  }

  void flush() throws IOException {
    if (out.position() > 0) {
      connection.write(out.flip());
      out.clear();
    }
    flushedAtNanos = System.nanoTime();
    flushed = true;
  }

  /** Returns, without waiting, whether the other end has sent data or ended its stream. */
  boolean hasInput() throws IOException {
    if (in.hasRemaining()) {
      return true;
    }
    try {
      return connection.tryRead(in.clear()) != 0;
    } finally {
      in.flip();
    }
  }

  /** Reads the next message only if it is of that kind. */
  boolean takeIf(Class<? extends TransferMessage> kind) throws IOException {
    TransferMessage next = read();
    unread = kind.isInstance(next) ? null : next;
    return unread == null;
  }

  /** Reads the next message that is not a keep-alive. */
  TransferMessage read() throws IOException {
    TransferMessage next = unread;
    unread = null;
    while (next == null || next instanceof KeepAlive) {
      next = readFrame();
    }
    return next;
  }

  private TransferMessage readFrame() throws IOException {
    readFully(header.clear());
    int length = header.getInt(0);
    if (length <= 0 || length > FrameReader.MAX_MESSAGE_BYTES) {
      throw new ProtocolException("the other end does not speak the protocol of \"weft send\"");
    }
    byte[] message = new byte[length];
    readFully(ByteBuffer.wrap(message));
    return TransferMessage.decode(message);
  }

  void readFully(ByteBuffer dst) throws IOException {
    while (dst.hasRemaining()) {
      if (in.hasRemaining()) {
        int count = Math.min(in.remaining(), dst.remaining());
        dst.put(in.array(), in.position(), count);
        in.position(in.position() + count);
      } else if (dst.remaining() >= BUFFER_BYTES) {
        readSome(dst);
      } else {
        try {
          readSome(in.clear());
        } finally {
          in.flip();
        }
      }
    }
  }

  private void readSome(ByteBuffer dst) throws IOException {
    flush(); // the other end may be waiting for it
    if (connection.read(dst) < 0) {
      throw new EOFException("the other end closed the connection early");
    }
  }
}
