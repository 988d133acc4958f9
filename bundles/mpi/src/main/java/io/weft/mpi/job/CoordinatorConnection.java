package io.weft.mpi.job;

import io.weft.Connection;
import io.weft.internal.framing.FrameReader;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A connection between the coordinators of two processes. Sending never blocks. */
final class CoordinatorConnection {
  private final Connection connection;
  private final DataInputStream in;
  private volatile CompletableFuture<?> sent = CompletableFuture.completedFuture(null);

  CoordinatorConnection(Connection connection) {
    this.connection = connection;
    this.in = new DataInputStream(new BufferedInputStream(connection.inputStream()));
  }

  /** Encodes messages as frames, which can be sent on many connections. */
  static byte[] encode(List<? extends JobMessage> messages) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    for (JobMessage message : messages) {
      out.writeBytes(FrameReader.frame(JobMessage.encode(message)).array());
    }
    return out.toByteArray();
  }

  /** Names the other end, for people. */
  String peer() {
    return "%s, of owner %s".formatted(connection.peer(), connection.peerOwner());
  }

  void send(JobMessage message) {
    send(encode(List.of(message)));
  }

  /** A failure aborts the connection, so the reader reports it. */
  synchronized void send(byte[] frames) {
    sent = connection.writeAsync(ByteBuffer.wrap(frames));
  }

  /** Waits for a message, with no limit if {@code timeout} is zero. */
  JobMessage read(Duration timeout) throws IOException {
    connection.setReadTimeout(timeout);
    try {
      int length = in.readInt();
      if (length <= 0 || length > FrameReader.MAX_MESSAGE_BYTES) {
        throw new ProtocolException(connection.peer() + " sent a message of " + length + " bytes");
      }
      byte[] message = new byte[length];
      in.readFully(message);
      return JobMessage.decode(message);
    } catch (EOFException e) {
      throw new EOFException(connection.peer() + " closed its connection");
    }
  }

  /**
   * Closes after the pending writes. The result completes when they are delivered, or have failed.
   */
  CompletableFuture<?> close() {
    return sent.handle(
            (_, _) -> {
              connection.close();
              return connection;
            })
        .thenCompose(Connection::delivered);
  }

  void abort() {
    connection.abort();
  }
}
