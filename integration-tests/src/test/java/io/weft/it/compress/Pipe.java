package io.weft.it.compress;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.spi.Direction;
import io.weft.spi.Link;
import io.weft.spi.Watch;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.function.IntSupplier;

/** A link that reads back what was written to it, in the amounts that a test dictates. */
final class Pipe implements Link {
  /** The most bytes that the next call moves. */
  IntSupplier amount = () -> Integer.MAX_VALUE;

  boolean flushes = true;
  int writeCalls;
  int readyCalls;

  /** Bytes that went straight from or to this buffer are counted. */
  ByteBuffer watched;

  long watchedBytes;

  private byte[] bytes = new byte[0];
  int written;
  private int read;
  private boolean ended;

  static Pipe endingAfter(byte[] wire) {
    Pipe pipe = new Pipe();
    pipe.bytes = wire;
    pipe.written = wire.length;
    pipe.ended = true;
    return pipe;
  }

  byte[] wire() {
    return Arrays.copyOf(bytes, written);
  }

  @Override
  public int read(ByteBuffer dst) {
    assertTrue(dst.hasRemaining(), "a read needs room");
    if (ended && read == written) {
      return -1;
    }
    int count = Math.min(amount.getAsInt(), Math.min(dst.remaining(), written - read));
    dst.put(bytes, read, count);
    read += count;
    return counted(dst, count);
  }

  @Override
  public int write(ByteBuffer src) {
    assertTrue(src.hasRemaining(), "a write needs a byte");
    assertFalse(ended, "a write after the end");
    writeCalls++;
    int count = Math.min(amount.getAsInt(), src.remaining());
    if (written + count > bytes.length) {
      bytes = Arrays.copyOf(bytes, 2 * (written + count));
    }
    src.get(bytes, written, count);
    written += count;
    return counted(src, count);
  }

  @SuppressWarnings("ReferenceEquality") // The very buffer is meant.
  private int counted(ByteBuffer buffer, int count) {
    watchedBytes += buffer == watched ? count : 0;
    return count;
  }

  @Override
  public boolean flush() {
    return flushes;
  }

  @Override
  public void closeWrite() {
    assertFalse(ended, "ended twice");
    ended = true;
  }

  /** Always no, as for a socket, so that a yes from above is the filter's own. */
  @Override
  public boolean ready(Direction direction, Watch watch) {
    readyCalls++;
    return false;
  }

  @Override
  public void close() {}
}
