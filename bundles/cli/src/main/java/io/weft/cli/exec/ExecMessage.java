package io.weft.cli.exec;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.Connection;
import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.channels.ReadableByteChannel;
import java.util.List;

/**
 * One message of {@code weft exec}, as docs/internals/wire-formats.md describes it.
 *
 * @param stream the descriptor that it concerns, or 0
 */
@SuppressWarnings("ArrayRecordComponent")
record ExecMessage(Kind kind, int stream, byte[] payload) {
  static final int INPUT = 0;
  static final int OUTPUT = 1;
  static final int ERROR = 2;

  static final int HEADER_BYTES = 6;
  static final int MAX_PAYLOAD_BYTES = 1 << 20;

  /** How many bytes of a stream may be sent in messages before the receiver returns credit. */
  static final int WINDOW_BYTES = 1 << 20;

  /** On the wire, each is its position in this list, counting from 1. */
  enum Kind {
    START,
    DATA,
    END,
    CREDIT,
    DISCARD,
    ATTACH,
    MOVE,
    SIGNAL,
    RESIZE,
    EXIT,
    FAILED
  }

  private static final List<Kind> KINDS = List.of(Kind.values());

  static ExecMessage of(Kind kind, int stream) {
    return new ExecMessage(kind, stream, new byte[0]);
  }

  static ExecMessage of(Kind kind, int stream, long number) {
    return new ExecMessage(kind, stream, ByteBuffer.allocate(Long.BYTES).putLong(number).array());
  }

  static ExecMessage of(Kind kind, String text) {
    return new ExecMessage(kind, 0, text.getBytes(UTF_8));
  }

  /**
   * Reads exactly one message from a blocking channel.
   *
   * @throws EOFException at the end of the stream
   */
  static ExecMessage read(ReadableByteChannel in) throws IOException {
    ByteBuffer header = readFully(in, HEADER_BYTES);
    int kind = header.get(0) - 1;
    int stream = header.get(1);
    int length = header.getInt(2);
    if (kind < 0
        || kind >= KINDS.size()
        || stream < INPUT
        || stream > ERROR
        || length < 0
        || length > MAX_PAYLOAD_BYTES) {
      throw new ProtocolException("the other end does not speak the protocol of \"weft exec\"");
    }
    return new ExecMessage(KINDS.get(kind), stream, readFully(in, length).array());
  }

  /** Writes it with one call, so that several threads can share the connection. */
  void send(Connection connection) throws IOException {
    connection.write(encode());
  }

  /** Sends it unless the connection is broken, which the thread that reads will find and report. */
  void offer(Connection connection) {
    try {
      send(connection);
    } catch (IOException broken) {
      // See above.
    }
  }

  ByteBuffer encode() {
    ByteBuffer frame = ByteBuffer.allocate(HEADER_BYTES + payload.length);
    frame.put((byte) (KINDS.indexOf(kind) + 1)).put((byte) stream).putInt(payload.length);
    return frame.put(payload).flip();
  }

  /** Returns the payload as a number from 0 to {@code max}. */
  long number(long max) throws ProtocolException {
    long number = payload.length == Long.BYTES ? ByteBuffer.wrap(payload).getLong() : -1;
    if (number < 0 || number > max) {
      throw new ProtocolException("a message of type " + kind + " has no number from 0 to " + max);
    }
    return number;
  }

  String text() {
    return new String(payload, UTF_8);
  }

  ProtocolException unexpected() {
    return new ProtocolException("unexpected message of type " + kind + " for stream " + stream);
  }

  private static ByteBuffer readFully(ReadableByteChannel in, int length) throws IOException {
    ByteBuffer buffer = ByteBuffer.allocate(length);
    while (buffer.hasRemaining()) {
      if (in.read(buffer) < 0) {
        throw new EOFException("the other end closed the connection");
      }
    }
    return buffer;
  }
}
