package io.weft.cli.agent;

import static io.weft.cli.agent.AgentProtocol.ASK_STACK;
import static io.weft.cli.agent.AgentProtocol.ASSEMBLY;
import static io.weft.cli.agent.AgentProtocol.CERTIFICATE;
import static io.weft.cli.agent.AgentProtocol.CLOSE;
import static io.weft.cli.agent.AgentProtocol.CONNECTED;
import static io.weft.cli.agent.AgentProtocol.CONTROL_ASSEMBLY;
import static io.weft.cli.agent.AgentProtocol.DELIVERED;
import static io.weft.cli.agent.AgentProtocol.FLAG;
import static io.weft.cli.agent.AgentProtocol.INPUT_ENDED;
import static io.weft.cli.agent.AgentProtocol.NODE;
import static io.weft.cli.agent.AgentProtocol.NUMBER;
import static io.weft.cli.agent.AgentProtocol.OWNER;
import static io.weft.cli.agent.AgentProtocol.READ_FAILED;
import static io.weft.cli.agent.AgentProtocol.SETTLED;
import static io.weft.cli.agent.AgentProtocol.SHUT_DOWN;
import static io.weft.cli.agent.AgentProtocol.STACK;
import static io.weft.cli.agent.AgentProtocol.TICKET;
import static io.weft.cli.agent.AgentProtocol.WRITE_FAILED;

import io.weft.Choice;
import io.weft.Connection;
import io.weft.internal.lifecycle.Resources;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.log.Log;
import io.weft.internal.text.Text;
import io.weft.support.link.BlockingLink;
import io.weft.support.wire.FieldWriter;
import io.weft.support.wire.Fields;
import java.io.Closeable;
import java.io.IOException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.security.cert.CertificateEncodingException;
import java.security.cert.X509Certificate;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;

/**
 * The agent's end of an {@link AgentConnection}. The bytes cross a data socket as they are. The end
 * of a Unix socket looks the same after a crash, so each end of stream counts only when a message
 * on the channel confirms it.
 */
final class ConnectionRelay implements Closeable {
  static final String STOPPED = "the agent was stopped";

  private static final Log LOG = Log.named("io.weft.cli");
  private static final int FIRST_BUFFER_BYTES = 16 << 10;

  /** The 15 TLS records of one system call. A buffer grows to this once a read has filled it. */
  private static final int BULK_BUFFER_BYTES = 240 << 10;

  private final AgentChannel channel;
  private final long id;
  private final CompletableFuture<Connection> connected = new CompletableFuture<>();
  private final CompletableFuture<SocketChannel> attached = new CompletableFuture<>();

  /** Completes with the number of bytes that the command wrote, when it ends its output. */
  private final CompletableFuture<Long> outputEnded = new CompletableFuture<>();

  private final CompletableFuture<Boolean> closeRequested = new CompletableFuture<>();
  private final CompletableFuture<Boolean> outputCopied = new CompletableFuture<>();
  private final CompletableFuture<Boolean> finished = new CompletableFuture<>();

  ConnectionRelay(AgentChannel channel, long id) {
    this.channel = channel;
    this.id = id;
  }

  /** Serves the command until the connection has ended. The attempt ends if the command does. */
  void run(CompletableFuture<Connection> attempt) {
    Threads.startVirtual("weft-agent-requests", this::readRequests);
    var _ = finished.thenRun(() -> attempt.cancel(true));
    try {
      Connection connection = attempt.join();
      // The command reports a loss, so the node need not when it is closed.
      CompletableFuture<Boolean> delivered = connection.delivered();
      if (!connected.complete(connection)) {
        connection.abort();
        return;
      }
      channel.send(describe(connection));
      var _ = connection.settled().thenAcceptAsync(this::sendChoice, ConnectionRelay::startTask);
      SocketChannel data = attached.join();
      Threads.startDaemon("weft-agent-input", () -> copyInput(connection, data));
      Threads.startDaemon("weft-agent-output", () -> copyOutput(connection, data));
      boolean whole = outputCopied.join();
      closeRequested.join();
      if (whole) {
        connection.close();
      }
      channel.send(new FieldWriter(DELIVERED).flag(FLAG, whole && delivered.join()));
    } catch (CompletionException e) {
      if (e.getCause() != null && !finished.isDone()) {
        channel.sendQuietly(AgentProtocol.failed(e.getCause()));
      }
    } catch (IOException | CancellationException e) {
      LOG.debug("a command has left its connection", e);
    } finally {
      abort();
    }
  }

  private static void startTask(Runnable task) {
    Threads.startVirtual("weft-agent-settled", task);
  }

  private FieldWriter describe(Connection connection) throws IOException {
    FieldWriter message =
        new FieldWriter(CONNECTED)
            .number(NUMBER, id)
            .text(NODE, connection.peer())
            .text(OWNER, connection.peerOwner())
            .text(TICKET, connection.peerTicket())
            .text(ASSEMBLY, connection.assembly())
            .text(CONTROL_ASSEMBLY, connection.controlAssembly());
    try {
      for (X509Certificate certificate : connection.peerChain()) {
        message.bytes(CERTIFICATE, certificate.getEncoded());
      }
    } catch (CertificateEncodingException e) {
      throw new IOException(e);
    }
    return AgentProtocol.putAttempts(message, connection.losers());
  }

  private void sendChoice(Choice choice) {
    channel.sendQuietly(
        new FieldWriter(SETTLED)
            .text(ASSEMBLY, choice.assembly())
            .text(CONTROL_ASSEMBLY, choice.controlAssembly()));
  }

  /** Takes over the data socket, or returns false if it is not wanted. */
  boolean attach(SocketChannel data) throws IOException {
    data.setOption(StandardSocketOptions.SO_SNDBUF, AgentConnection.SOCKET_BUFFER_BYTES);
    return attached.complete(data);
  }

  private void readRequests() {
    try {
      while (true) {
        Fields request = channel.receive();
        switch (request.type()) {
          case SHUT_DOWN -> outputEnded.complete(request.number(NUMBER));
          case CLOSE -> {
            outputEnded.complete(request.number(NUMBER));
            closeRequested.complete(true);
          }
          case ASK_STACK ->
              channel.send(new FieldWriter(STACK).text(ASSEMBLY, connected.join().assembly()));
          default -> throw AgentProtocol.unexpected(request);
        }
      }
    } catch (IOException | CancellationException commandHasGone) {
      if (closeRequested.isDone()) {
        limitClose();
      } else {
        abort();
      }
    }
  }

  /** Copies what the command writes. After a failure it discards that, so that no write blocks. */
  private void copyOutput(Connection connection, SocketChannel data) {
    boolean whole = true;
    try {
      long total = 0;
      ByteBuffer buffer = ByteBuffer.allocate(FIRST_BUFFER_BYTES);
      for (int count;
          (count = readOrEnd(data, buffer.clear())) >= 0;
          buffer = next(buffer, count)) {
        total += count;
        try {
          if (whole) {
            connection.write(buffer.flip());
          }
        } catch (IOException e) {
          whole = false;
          channel.sendQuietly(AgentProtocol.text(WRITE_FAILED, Text.reason(e)));
        }
      }
      if (outputEnded.join() == total) {
        if (whole && !closeRequested.isDone()) {
          shutDownOutput(connection);
        }
        outputCopied.complete(whole);
      }
    } catch (CancellationException aborted) {
      // The connection is gone.
    } finally {
      if (!outputCopied.isDone()) {
        abort();
      }
    }
  }

  private static void shutDownOutput(Connection connection) {
    try {
      connection.shutdownOutput();
    } catch (IOException e) {
      // A read tells whether the peer closed or failed, and delivered() whether bytes were lost.
      LOG.debug("could not half-close", e);
    }
  }

  /** A socket that is closed with unread input gives a reset after its last byte. */
  private static int readOrEnd(SocketChannel data, ByteBuffer buffer) {
    try {
      return data.read(buffer);
    } catch (IOException e) {
      return -1;
    }
  }

  private void copyInput(Connection connection, SocketChannel data) {
    FieldWriter outcome = AgentProtocol.text(READ_FAILED, "the agent is out of memory");
    try {
      ByteBuffer buffer = ByteBuffer.allocate(FIRST_BUFFER_BYTES);
      for (int count;
          (count = connection.read(buffer.clear())) >= 0;
          buffer = next(buffer, count)) {
        if (!write(data, buffer.flip())) {
          // The peer may be blocked in a write now, and never read the rest.
          var _ = closeRequested.thenRun(this::limitClose);
          throw new IOException("the command has closed the connection");
        }
      }
      outcome = new FieldWriter(INPUT_ENDED);
    } catch (IOException e) {
      outcome = AgentProtocol.text(READ_FAILED, Text.reason(e));
    } finally {
      channel.sendQuietly(outcome);
      Resources.closeQuietly(data::shutdownOutput);
    }
  }

  private static boolean write(SocketChannel data, ByteBuffer bytes) {
    try {
      while (bytes.hasRemaining()) {
        data.write(bytes);
      }
      return true;
    } catch (IOException e) {
      return false;
    }
  }

  private static ByteBuffer next(ByteBuffer buffer, int count) {
    return count == FIRST_BUFFER_BYTES && buffer.capacity() == FIRST_BUFFER_BYTES
        ? ByteBuffer.allocate(BULK_BUFFER_BYTES)
        : buffer;
  }

  /** Bounds the time that the last bytes of a closed connection may wait for the peer. */
  private void limitClose() {
    var _ =
        outputCopied
            .copy()
            .orTimeout(BlockingLink.CLOSE_TIMEOUT.toSeconds(), TimeUnit.SECONDS)
            .exceptionally(
                _ -> {
                  abort();
                  return false;
                });
  }

  private void abort() {
    finished.complete(true);
    if (!connected.cancel(false) && !connected.isCancelled()) {
      connected.join().abort();
    }
    if (!attached.cancel(false) && !attached.isCancelled()) {
      Resources.closeQuietly(attached.join());
    }
    outputEnded.cancel(false);
    closeRequested.cancel(false);
    outputCopied.cancel(false);
  }

  /** Breaks the connection, or waits for delivery if the command has closed it. */
  @Override
  public void close() {
    if (closeRequested.isDone()) {
      limitClose();
      finished.join();
    } else {
      channel.close();
      abort();
    }
  }
}
