package io.weft.mpi.job;

import io.weft.Connection;
import io.weft.internal.framing.FrameReader;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/**
 * A connection between the coordinators of two processes. Sending never blocks.
 *
 * @param <M> the type of its messages
 */
public final class CoordinatorConnection<M> {
  /**
   * Reads one message.
   *
   * @param <M> its type
   */
  public interface Decoder<M> {
    /** Returns the message that these bytes hold. */
    M decode(byte[] message) throws ProtocolException;
  }

  /**
   * The format of a protocol's messages.
   *
   * @param <M> their type
   */
  public record Codec<M>(Function<M, byte[]> encoder, Decoder<M> decoder) {
    /** Encodes messages as frames, which can be sent on many connections. */
    public byte[] frames(List<? extends M> messages) {
      ByteArrayOutputStream out = new ByteArrayOutputStream();
      for (M message : messages) {
        out.writeBytes(FrameReader.frame(encoder.apply(message)).array());
      }
      return out.toByteArray();
    }
  }

  private final CoordinatorTransport transport;
  private final Codec<M> codec;
  private final DataInputStream in;
  private volatile CompletableFuture<?> sent = CompletableFuture.completedFuture(null);

  /** Takes over a connection. */
  public CoordinatorConnection(Connection connection, Codec<M> codec) {
    this(new CoordinatorTransport.BetweenNodes(connection), codec);
  }

  CoordinatorConnection(CoordinatorTransport transport, Codec<M> codec) {
    this.transport = transport;
    this.codec = codec;
    this.in = new DataInputStream(new BufferedInputStream(transport.input()));
  }

  /** Names the other end, for people. */
  public String peer() {
    return "%s, of owner %s".formatted(transport.peer(), transport.peerOwner());
  }

  /** Sends one message. */
  public void send(M message) {
    send(codec.frames(List.of(message)));
  }

  /** A failure aborts the connection, so the reader reports it. */
  public synchronized void send(byte[] frames) {
    sent = transport.write(frames);
  }

  /** Waits for a message, with no limit if {@code timeout} is zero. */
  public M read(Duration timeout) throws IOException {
    transport.beginRead(timeout);
    try {
      int length = in.readInt();
      if (length <= 0 || length > FrameReader.MAX_MESSAGE_BYTES) {
        throw new ProtocolException(transport.peer() + " sent a message of " + length + " bytes");
      }
      byte[] message = new byte[length];
      in.readFully(message);
      return codec.decoder().decode(message);
    } catch (EOFException e) {
      throw new EOFException(transport.peer() + " closed its connection");
    }
  }

  /**
   * Closes after the pending writes. The result completes when they are delivered, or have failed.
   */
  public CompletableFuture<?> close() {
    return sent.handle((_, _) -> transport).thenCompose(CoordinatorTransport::close);
  }

  /** Closes at once. */
  public void abort() {
    transport.abort();
  }
}
