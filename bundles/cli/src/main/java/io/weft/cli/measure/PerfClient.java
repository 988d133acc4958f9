package io.weft.cli.measure;

import io.weft.ConfigException;
import io.weft.Connection;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import java.util.Random;

/**
 * The client of the service {@code weft.perf}. Its messages are 8-byte numbers:
 *
 * <ol>
 *   <li>The server sends {@link #VERSION}, or {@link #BUSY} and closes.
 *   <li>It echoes each number, until the client sends {@link #BULK}. To {@link #DESCRIBE} it
 *       answers with its {@link HostFacts} instead, and closes.
 *   <li>It reads to the end of the stream, and answers with how many bytes that was.
 * </ol>
 */
public final class PerfClient {
  public static final String SERVICE = "weft.perf";
  static final long VERSION = 2;
  static final long BUSY = 0;
  static final long BULK = -1;
  static final long DESCRIBE = -2;

  /** The longest that either measurement may be asked to take. */
  static final Duration MAX_TIME = Duration.ofSeconds(60);

  /** How long either end waits for the other to make progress. */
  static final Duration TIMEOUT = Duration.ofSeconds(30);

  /** Only the latest round trips count, since the JIT compiler is still at work in the first. */
  private static final int KEPT_TRIPS = 1 << 16;

  private final Connection connection;
  private final Echo echo;

  /** Waits for the server's greeting. */
  public PerfClient(Connection connection) throws IOException {
    this.connection = connection;
    this.echo = new Echo(connection);
    connection.setReadTimeout(TIMEOUT);
    connection.setWriteTimeout(TIMEOUT);
    long greeting = echo.receive();
    if (greeting == BUSY) {
      throw new IOException(connection.peer() + " is busy with other measurements: try later");
    }
    if (greeting != VERSION) {
      throw new ProtocolException(
          "%s speaks version %s of %s, and this end %s: upgrade the older one"
              .formatted(connection.peer(), greeting, SERVICE, VERSION));
    }
  }

  /** Checks the value of a {@code --time} option. */
  public static void checkTime(Duration time) throws ConfigException {
    if (!time.isPositive() || time.compareTo(MAX_TIME) > 0) {
      throw new ConfigException("--time is " + time.toMillis() + "ms: expected 1ms to 60s");
    }
  }

  /** Returns the server's {@link HostFacts}. This ends the session. */
  public Map<String, String> describePeer() throws IOException {
    echo.send(DESCRIBE);
    return HostFacts.read(connection.inputStream());
  }

  /** Returns half of the median round trip. */
  public double latencyNanos(Duration time) throws IOException {
    long[] trips = new long[KEPT_TRIPS];
    long count = 0;
    for (long left = time.toNanos(); left > 0 || count == 0; count++) {
      long trip = echo.roundTripNanos(count);
      trips[(int) (count % KEPT_TRIPS)] = trip;
      left -= trip;
    }
    int kept = (int) Math.min(count, KEPT_TRIPS);
    Arrays.sort(trips, 0, kept);
    return trips[kept / 2] / 2.0;
  }

  /** Writes random bytes, and returns the rate at which they arrived. This ends the session. */
  public double bytesPerSecond(Duration time, int writeSize) throws IOException {
    byte[] noise = new byte[writeSize];
    new Random().nextBytes(noise);
    ByteBuffer block = ByteBuffer.allocateDirect(writeSize).put(noise);
    echo.send(BULK);
    long nanos = time.toNanos();
    long start = System.nanoTime();
    long sent = 0;
    do {
      sent += connection.write(block.clear());
    } while (System.nanoTime() - start < nanos);
    connection.shutdownOutput();
    long arrived = echo.receive();
    if (arrived != sent) {
      throw new ProtocolException(connection.peer() + " got " + arrived + " of " + sent + " bytes");
    }
    return sent * 1e9 / (System.nanoTime() - start);
  }
}
