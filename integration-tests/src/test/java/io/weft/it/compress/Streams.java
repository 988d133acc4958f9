package io.weft.it.compress;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.spi.Link;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Random;

/** Test data, and whole streams through a link that always makes progress. */
final class Streams {
  private Streams() {}

  static byte[] noise(int size, Random random) {
    byte[] bytes = new byte[size];
    random.nextBytes(bytes);
    return bytes;
  }

  static byte[] text(int size, Random random) {
    StringBuilder text = new StringBuilder();
    while (text.length() < size) {
      text.append("step ").append(random.nextInt(1000)).append(": the residual is still falling\n");
    }
    return Arrays.copyOf(text.toString().getBytes(US_ASCII), size);
  }

  /** Stretches of text and of noise, from a byte to a third of the whole. */
  static byte[] mixture(int size, Random random) {
    ByteBuffer all = ByteBuffer.allocate(size);
    while (all.hasRemaining()) {
      int part = Math.min(all.remaining(), 1 + random.nextInt(size / 3 + 1));
      all.put(random.nextBoolean() ? text(part, random) : noise(part, random));
    }
    return all.array();
  }

  interface Opener {
    Link over(Pipe pipe) throws IOException;
  }

  static void writeAll(Link link, ByteBuffer src) throws IOException {
    while (src.hasRemaining()) {
      assertTrue(link.write(src) > 0);
    }
  }

  /** Returns the wire bytes of a finished stream that was written in pieces of that size. */
  static byte[] encode(Opener filter, byte[] data, int pieceBytes) throws IOException {
    Pipe pipe = new Pipe();
    Link link = filter.over(pipe);
    for (int at = 0; at < data.length; at += pieceBytes) {
      writeAll(link, ByteBuffer.wrap(data, at, Math.min(pieceBytes, data.length - at)));
    }
    link.closeWrite();
    assertTrue(link.flush());
    return pipe.wire();
  }

  /** Reads to the clean end. What came before a failure stays in {@code out}. */
  static void drain(Link link, int roomBytes, ByteArrayOutputStream out) throws IOException {
    ByteBuffer dst = ByteBuffer.allocate(roomBytes);
    for (int count; (count = link.read(dst.clear())) >= 0; ) {
      assertTrue(count > 0, "the reader waits for bytes that will never come");
      out.write(dst.array(), 0, count);
    }
  }

  static byte[] decode(byte[] wire) throws IOException {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    drain(Filter.LZ4.over(Pipe.endingAfter(wire)), 100_000, out);
    return out.toByteArray();
  }
}
