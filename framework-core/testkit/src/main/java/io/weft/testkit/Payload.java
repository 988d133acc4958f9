package io.weft.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;

import io.weft.Connection;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.SplittableRandom;

/**
 * An endless, seeded byte stream that one end generates and the other verifies. Compressible and
 * incompressible ranges alternate.
 */
final class Payload {
  static final int KIB = 1024;
  static final int MIB = 1024 * KIB;

  /** A prime, so that a ring or a block that is skipped or repeated never lines up. */
  private static final int PERIOD_BYTES = 4_194_301;

  private static final int STRETCH_BYTES = 100_003;
  private static final int CHUNK_BYTES = 128 * KIB;
  private static final byte[] PERIOD = period();

  /** A class of its own, so that a second JVM that needs no flood does not make it. */
  private static final class Flood {
    /** More than any stack may buffer for a reader that does not read. */
    static final ByteBuffer BYTES = new Payload(0).fill(ByteBuffer.allocateDirect(128 * MIB));
  }

  private final long origin;
  private long position;

  Payload(int seed) {
    origin = seed * 1_000_003L;
  }

  private static byte[] period() {
    byte[] bytes = new byte[PERIOD_BYTES];
    new SplittableRandom(1).nextBytes(bytes);
    int phraseBytes = 61;
    for (int i = phraseBytes; i < bytes.length; i++) {
      if (i / STRETCH_BYTES % 4 == 0 && i % 509 != 0) {
        bytes[i] = bytes[i - phraseBytes];
      }
    }
    return bytes;
  }

  /** Returns so much of the stream of seed 0 that a write of it must block. */
  static ByteBuffer flood() {
    return Flood.BYTES.asReadOnlyBuffer();
  }

  /** Sends some bytes from one end to the other, to show that this direction works. */
  static void assertDelivers(Connection from, Connection to) throws IOException {
    new Payload(99).send(from, 100);
    new Payload(99).receive(to, 100);
  }

  /** Returns how many bytes were made or checked. */
  long position() {
    return position;
  }

  /** Returns the next bytes in a new heap buffer. */
  ByteBuffer next(int size) {
    return fill(ByteBuffer.allocate(size));
  }

  /** Puts the next bytes between the position and the limit, and moves neither. */
  ByteBuffer fill(ByteBuffer buffer) {
    for (ByteBuffer rest = buffer.duplicate(); rest.hasRemaining(); ) {
      rest.put(take(rest.remaining()));
    }
    return buffer;
  }

  /** Asserts that the buffer's remaining bytes are the next ones. */
  void check(ByteBuffer buffer) {
    for (int at = buffer.position(); at < buffer.limit(); ) {
      ByteBuffer expected = take(buffer.limit() - at);
      int size = expected.remaining();
      int mismatch = expected.mismatch(buffer.slice(at, size));
      if (mismatch >= 0) {
        fail("wrong byte at offset " + (position - size + mismatch) + " of the stream");
      }
      at += size;
    }
  }

  private ByteBuffer take(int most) {
    int offset = (int) ((origin + position) % PERIOD_BYTES);
    int size = Math.min(most, PERIOD_BYTES - offset);
    position += size;
    return ByteBuffer.wrap(PERIOD, offset, size);
  }

  /** Writes the next bytes in one call. */
  void send(Connection connection, int size) throws IOException {
    ByteBuffer buffer = next(size);
    assertEquals(size, connection.write(buffer), "what write returned");
    assertEquals(0, buffer.remaining(), "bytes left after write");
  }

  /** Writes as many of the next bytes as fit without waiting, and returns their number. */
  int sendWhatFits(Connection connection, int most) throws IOException {
    ByteBuffer buffer = next(most);
    while (buffer.hasRemaining() && connection.tryWrite(buffer) > 0) {
      // It may take more.
    }
    return buffer.position();
  }

  /** Reads and checks exactly that many bytes. */
  void receive(Connection connection, int size) throws IOException {
    ByteBuffer buffer = ByteBuffer.allocate(Math.min(size, CHUNK_BYTES));
    for (long end = position + size; position < end; ) {
      buffer.clear().limit((int) Math.min(buffer.capacity(), end - position));
      assertTrue(readOnce(connection, buffer), () -> "a clean end at " + position + " of " + end);
    }
  }

  /** Reads and checks up to the clean end, and returns the length of the whole stream. */
  long receiveAll(Connection connection) throws IOException {
    ByteBuffer buffer = ByteBuffer.allocate(CHUNK_BYTES);
    while (readOnce(connection, buffer)) {
      buffer.clear();
    }
    return position;
  }

  /** Reads once and checks the bytes, the count and the buffer. Returns false at the clean end. */
  boolean readOnce(Connection connection, ByteBuffer buffer) throws IOException {
    int start = buffer.position();
    int limit = buffer.limit();
    int count = connection.read(buffer);
    assertTrue(count > 0 || count == -1, () -> "a blocking read returned " + count);
    assertEquals(start + Math.max(count, 0), buffer.position(), "the position after read");
    assertEquals(limit, buffer.limit(), "the limit after read");
    check(buffer.slice(start, buffer.position() - start));
    return count > 0;
  }
}
