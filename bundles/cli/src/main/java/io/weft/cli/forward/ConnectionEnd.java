package io.weft.cli.forward;

import io.weft.Connection;
import java.io.IOException;
import java.nio.ByteBuffer;

/** The end of a bridge that is a Weft connection to another node. */
final class ConnectionEnd implements BridgeEnd {
  private final Connection connection;
  private volatile boolean received;
  private volatile boolean broke;

  ConnectionEnd(Connection connection) {
    this.connection = connection;
  }

  /** Returns whether the peer or the path broke the connection before anything arrived. */
  boolean brokeBeforeFirstByte() {
    return broke && !received;
  }

  @Override
  public int read(ByteBuffer dst) throws IOException {
    try {
      int count = connection.read(dst);
      if (!received) {
        received = true;
      }
      return count;
    } catch (IOException e) {
      broke = connection.isOpen();
      throw e;
    }
  }

  @Override
  public void write(ByteBuffer src) throws IOException {
    connection.write(src);
  }

  @Override
  public void shutdownOutput() throws IOException {
    connection.shutdownOutput();
  }

  @Override
  public void close() {
    connection.close();
    var _ = connection.delivered(); // The bridge reports a loss, so the node need not keep it.
  }

  @Override
  public void awaitDelivery() throws IOException {
    if (!connection.delivered().join()) {
      throw new IOException(
          "the last bytes for %s on %s were not delivered: it closed, or the path broke"
              .formatted(connection.peer(), connection.service()));
    }
  }

  @Override
  public void abort() {
    if (connection.isOpen()) {
      connection.abort();
    }
  }
}
