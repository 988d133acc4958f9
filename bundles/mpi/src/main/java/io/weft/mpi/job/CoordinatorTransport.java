package io.weft.mpi.job;

import io.weft.Connection;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** The stream below a {@link CoordinatorConnection}. One thread reads, and one writes at a time. */
interface CoordinatorTransport {
  /** Names the other end, for people. */
  String peer();

  /** Names the owner of the other end. */
  String peerOwner();

  /** Returns the bytes from the other end, and reads none yet. */
  InputStream input();

  /** Prepares a read that waits so long, or with no limit if {@code timeout} is zero. */
  void beginRead(Duration timeout) throws IOException;

  /** Writes behind the earlier writes, and never blocks. The reader reports a failure. */
  CompletableFuture<?> write(byte[] bytes);

  /** Closes. The result completes when what was written is delivered, or has failed. */
  CompletableFuture<?> close();

  /** Closes at once. */
  void abort();

  /** A connection between two nodes. */
  record BetweenNodes(Connection connection) implements CoordinatorTransport {
    @Override
    public String peer() {
      return connection.peer();
    }

    @Override
    public String peerOwner() {
      return connection.peerOwner();
    }

    @Override
    public InputStream input() {
      return connection.inputStream();
    }

    @Override
    public void beginRead(Duration timeout) {
      connection.setReadTimeout(timeout);
    }

    @Override
    public CompletableFuture<?> write(byte[] bytes) {
      return connection.writeAsync(ByteBuffer.wrap(bytes));
    }

    @Override
    public CompletableFuture<?> close() {
      connection.close();
      return connection.delivered();
    }

    @Override
    public void abort() {
      connection.abort();
    }
  }
}
