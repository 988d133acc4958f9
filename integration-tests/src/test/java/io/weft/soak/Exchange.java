package io.weft.soak;

import io.weft.Connection;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.SplittableRandom;

/**
 * What one connection of the soak carries: a header with a seed, the seed's bytes up to a clean
 * end, and other bytes of the same length back. Both ends check every byte and the length.
 */
final class Exchange {
  /** What arrived is not what was sent. A connection that breaks throws something else. */
  static final class WrongBytes extends IOException {
    WrongBytes(String message) {
      super(message);
    }
  }

  private static final int HEADER_BYTES = 2 * Long.BYTES;
  private static final int MAX_LENGTH_BITS = 20;

  private Exchange() {}

  /** Returns from 1 byte to 1 MiB, each power of two as often. Half of the results compress. */
  static byte[] bytes(long seed, boolean answer) {
    SplittableRandom random = new SplittableRandom(seed);
    byte[] bytes = new byte[1 + random.nextInt(2 << random.nextInt(MAX_LENGTH_BITS))];
    int period = random.nextBoolean() ? bytes.length : 1 + random.nextInt(251);
    (answer ? random.split() : random).nextBytes(bytes);
    for (int i = period; i < bytes.length; i++) {
      bytes[i] = i % 509 == 0 ? bytes[i] : bytes[i - period];
    }
    return bytes;
  }

  /** Returns the number of bytes that both ends have checked. */
  static long call(Connection connection, long seed) throws IOException {
    byte[] bytes = bytes(seed, false);
    connection.write(header(seed));
    connection.outputStream().write(bytes);
    connection.shutdownOutput();
    expect(connection.inputStream(), bytes(seed, true));
    return 2L * bytes.length;
  }

  /** Stops half-way, which the other end must not take for a clean end. */
  static void breakOff(Connection connection, long seed) throws IOException {
    byte[] bytes = bytes(seed, false);
    connection.write(header(seed));
    connection.outputStream().write(bytes, 0, bytes.length / 2);
    connection.abort();
  }

  static void answer(Connection connection) throws IOException {
    ByteBuffer header = ByteBuffer.wrap(connection.inputStream().readNBytes(HEADER_BYTES));
    if (header.remaining() < HEADER_BYTES || !header.equals(header(header.getLong(0)))) {
      throw new WrongBytes("a header of " + HexFormat.of().formatHex(header.array()));
    }
    long seed = header.getLong();
    expect(connection.inputStream(), bytes(seed, false));
    connection.outputStream().write(bytes(seed, true));
  }

  private static ByteBuffer header(long seed) {
    return ByteBuffer.allocate(HEADER_BYTES).putLong(seed).putLong(~seed).flip();
  }

  /** Checks each read at once, so that wrong bytes count even if the connection then breaks. */
  static void expect(InputStream in, byte[] expected) throws IOException {
    byte[] chunk = new byte[Math.min(expected.length + 1, 64 * 1024)];
    int at = 0;
    for (int count; (count = in.read(chunk)) >= 0; at += count) {
      int end = Math.min(at + count, expected.length);
      int mismatch = Arrays.mismatch(chunk, 0, count, expected, at, end);
      if (mismatch >= 0) {
        throw new WrongBytes("a wrong byte at " + (at + mismatch) + " of " + expected.length);
      }
    }
    if (at < expected.length) {
      throw new WrongBytes("a clean end at " + at + " of " + expected.length);
    }
  }
}
