package io.weft.cli.forward;

import io.weft.Connection;
import io.weft.Poller;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;

/** The end of a bridge that is a Weft connection to another node. */
record ConnectionEnd(Connection connection) implements BridgeEnd {
  @Override
  public <T> Poller.Key register(Poller<T> poller, T attachment) {
    return poller.register(connection, attachment);
  }

  @Override
  public int tryRead(ByteBuffer dst) throws IOException {
    return connection.tryRead(dst);
  }

  /** In a bulk transfer, a shared link is read by the caller that finds its own stream empty. */
  @Override
  public boolean wantsAnotherRead() {
    return true;
  }

  @Override
  public int tryWrite(ByteBuffer src) throws IOException {
    return connection.tryWrite(src);
  }

  @Override
  public boolean tryFlush() throws IOException {
    return connection.tryFlush();
  }

  @Override
  public void tryShutdownOutput() throws IOException {
    connection.tryShutdownOutput();
  }

  @Override
  public CompletableFuture<Boolean> finish() {
    connection.close();
    return connection.delivered();
  }

  @Override
  public void abort() {
    if (connection.isOpen()) {
      connection.abort();
    }
  }

  @Override
  public String toString() {
    return connection.peer() + " on " + connection.service();
  }
}
