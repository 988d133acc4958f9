package io.weft.cli.measure;

import io.weft.Connection;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.text.Text;
import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.concurrent.FutureTask;

/** Sends random bytes to an echo service, and compares every byte that comes back. */
public final class DataCheck {
  /** The largest write is larger than any default ring. */
  private static final int MAX_SIZE_BITS = 22;

  private DataCheck() {}

  /**
   * Writes each power of two and its neighbours, where libraries change protocol, and then checks
   * for a clean end. It aborts the connection on failure.
   *
   * @return how many bytes went each way
   */
  public static long run(Connection echo) throws IOException {
    echo.setReadTimeout(PerfClient.TIMEOUT);
    SplittableRandom random = new SplittableRandom();
    long total = 0;
    try {
      for (int bits = 1; bits <= MAX_SIZE_BITS; bits++) {
        for (int size = (1 << bits) - 1; size <= (1 << bits) + 1; size++) {
          byte[] bytes = new byte[size];
          random.nextBytes(bytes);
          check(echo, bytes);
          total += size;
        }
      }
      echo.shutdownOutput();
      if (echo.read(ByteBuffer.allocate(1)) >= 0) {
        throw new ProtocolException("wrong data: more came back than was sent");
      }
      return total;
    } catch (IOException e) {
      echo.abort();
      throw e;
    }
  }

  private static void check(Connection echo, byte[] sent) throws IOException {
    // Heap and direct buffers are copied by different code.
    ByteBuffer source = ByteBuffer.wrap(sent);
    if (sent.length % 2 == 0) {
      source = ByteBuffer.allocateDirect(sent.length).put(source).flip();
    }
    Thread writer = startWrite(echo, source);
    byte[] received;
    try {
      received = echo.inputStream().readNBytes(sent.length);
    } catch (IOException e) {
      throw new IOException(
          "a write of %s bytes did not come back: %s".formatted(sent.length, Text.reason(e)), e);
    }
    int at = Arrays.mismatch(sent, received);
    if (at == received.length) {
      throw new EOFException("the stream ended after %s of %s bytes".formatted(at, sent.length));
    }
    if (at >= 0) {
      throw new ProtocolException(
          "wrong data: byte %s of a write of %s came back changed".formatted(at, sent.length));
    }
    Threads.join(writer, PerfClient.TIMEOUT);
    if (writer.isAlive()) {
      throw new IOException(
          "a write of %s bytes arrived, and did not return".formatted(sent.length));
    }
  }

  /**
   * Only a blocking write on a platform thread, with no timeout, may be sent in place. If it fails,
   * so does the read, whose timeout aborts the connection.
   */
  private static Thread startWrite(Connection echo, ByteBuffer source) {
    return Threads.startDaemon("weft-data-check", new FutureTask<>(() -> echo.write(source)));
  }
}
