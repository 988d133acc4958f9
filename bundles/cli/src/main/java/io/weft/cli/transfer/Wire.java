package io.weft.cli.transfer;

import io.weft.Connection;
import io.weft.support.wire.FrameReader;
import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;

/**
 * Messages and file data on a connection. Small pieces are gathered, so that many small files share
 * one system call, and large ones pass straight through. For one thread.
 */
final class Wire {
  private static final int BUFFER_BYTES = 128 * 1024;

  /** How long a trickle is held back. It keeps a slow walk from looking like a dead sender. */
  private static final long HOLD_NANOS = 200_000_000;

  private final Connection connection;
  private final ByteBuffer in = ByteBuffer.allocateDirect(BUFFER_BYTES).flip();
  private final ByteBuffer out = ByteBuffer.allocateDirect(BUFFER_BYTES);
  private long flushedAtNanos = System.nanoTime();

  Wire(Connection connection) {
    this.connection = connection;
  }

  /** Queues a message, and returns whether anything was passed to the connection. */
  boolean write(Message message) throws IOException {
    return write(FrameReader.frame(message.encode()));
  }

  /** Queues all of {@code bytes}, and returns whether anything was passed to the connection. */
  boolean write(ByteBuffer bytes) throws IOException {
    boolean due =
        bytes.remaining() > out.remaining() || System.nanoTime() - flushedAtNanos > HOLD_NANOS;
    if (due) {
      flush();
    }
    if (bytes.remaining() > out.remaining()) {
      connection.write(bytes);
    } else {
      out.put(bytes);
    }
    return due;
  }

  void flush() throws IOException {
    if (out.position() > 0) {
      connection.write(out.flip());
      out.clear();
    }
    flushedAtNanos = System.nanoTime();
  }

  /** Tells, without waiting, whether the other end has said something or has ended. */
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

  Message read() throws IOException {
    ByteBuffer header = ByteBuffer.allocate(Integer.BYTES);
    readFully(header);
    int length = header.getInt(0);
    if (length <= 0 || length > FrameReader.MAX_MESSAGE_BYTES) {
      throw new ProtocolException("the other end does not speak the protocol of \"weft send\"");
    }
    byte[] message = new byte[length];
    readFully(ByteBuffer.wrap(message));
    return Message.decode(message);
  }

  void readFully(ByteBuffer dst) throws IOException {
    while (dst.hasRemaining()) {
      if (in.hasRemaining()) {
        int count = Math.min(in.remaining(), dst.remaining());
        dst.put(in.slice(in.position(), count));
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
