package io.weft.internal.framing;

import io.weft.spi.Deadline;
import io.weft.support.link.BlockingLink;
import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Reads length-prefixed messages from a link: each follows its four-byte big-endian length. It
 * never reads past the end of a message, so the link can carry something else afterwards. A partial
 * message is kept for the next call. It is not thread-safe.
 */
public final class FrameReader {
  public static final int MAX_MESSAGE_BYTES = 64 * 1024;

  private final BlockingLink link;
  private final ByteBuffer header = ByteBuffer.allocate(Integer.BYTES);
  private @Nullable ByteBuffer body;

  public FrameReader(BlockingLink link) {
    this.link = link;
  }

  /** Returns {@code message} behind its length, ready to be written. */
  public static ByteBuffer frame(byte[] message) {
    if (message.length == 0 || message.length > MAX_MESSAGE_BYTES) {
      throw new IllegalArgumentException(badLength(message.length));
    }
    ByteBuffer frame = ByteBuffer.allocate(Integer.BYTES + message.length);
    return frame.putInt(message.length).put(message).flip();
  }

  /**
   * Waits for the next message.
   *
   * @throws EOFException at the end of the stream
   * @throws SocketTimeoutException at the deadline
   */
  public byte[] read(Deadline deadline) throws IOException {
    while (true) {
      byte[] message = advance(link.read(unfilled(), deadline));
      if (message != null) {
        return message;
      }
    }
  }

  /**
   * Returns the next message, or null if it has not wholly arrived.
   *
   * @throws EOFException at the end of the stream
   */
  public byte @Nullable [] tryRead() throws IOException {
    for (int count; (count = link.tryRead(unfilled())) != 0; ) {
      byte[] message = advance(count);
      if (message != null) {
        return message;
      }
    }
    return null;
  }

  private ByteBuffer unfilled() {
    return body != null ? body : header;
  }

  private byte @Nullable [] advance(int count) throws IOException {
    if (count < 0) {
      throw new EOFException("the other end closed the connection");
    }
    if (unfilled().hasRemaining()) {
      return null;
    }
    if (body == null) {
      int length = header.getInt(0);
      if (length <= 0 || length > MAX_MESSAGE_BYTES) {
        throw new ProtocolException(badLength(Integer.toUnsignedLong(length)));
      }
      body = ByteBuffer.allocate(length);
      return null;
    }
    byte[] message = body.array();
    body = null;
    header.clear();
    return message;
  }

  private static String badLength(long length) {
    return "a message has " + length + " bytes; expected 1 to " + MAX_MESSAGE_BYTES;
  }
}
