package io.weft.cli.measure;

import io.weft.Connection;
import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;

/** Exchanges 8-byte numbers over a connection, without allocating. */
public final class Echo {
  private final Connection connection;
  private final ByteBuffer buffer = ByteBuffer.allocateDirect(Long.BYTES);

  /** Uses a connection that the caller closes. */
  public Echo(Connection connection) {
    this.connection = connection;
  }

  /** Sends a number, and times how long it takes to come back. */
  public long roundTripNanos(long number) throws IOException {
    long start = System.nanoTime();
    send(number);
    if (receive() != number) {
      throw new ProtocolException(connection.peer() + " did not echo what it was sent");
    }
    return System.nanoTime() - start;
  }

  void send(long number) throws IOException {
    connection.write(buffer.clear().putLong(0, number));
  }

  /** Aborts the connection on failure, so that the node does not also report lost bytes. */
  long receive() throws IOException {
    try {
      for (buffer.clear(); buffer.hasRemaining(); ) {
        if (connection.read(buffer) < 0) {
          throw new EOFException(connection.peer() + " closed the connection too early");
        }
      }
    } catch (IOException e) {
      connection.abort();
      throw e;
    }
    return buffer.getLong(0);
  }
}
