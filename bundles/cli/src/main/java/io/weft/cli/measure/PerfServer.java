package io.weft.cli.measure;

import io.weft.Access;
import io.weft.Connection;
import io.weft.Listener;
import io.weft.Node;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.limit.FairShare;
import io.weft.internal.log.Log;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** The server of the service {@code weft.perf}. {@link PerfClient} describes the protocol. */
public final class PerfServer {
  /** The limit for one ticket. One more slot is reserved for other tickets. */
  static final int MAX_CLIENTS = 4;

  private static final Log LOG = Log.named("io.weft.cli");
  private static final Duration MAX_SESSION =
      PerfClient.MAX_TIME.multipliedBy(2).plus(PerfClient.TIMEOUT);
  private static final int READ_BYTES = 1 << 20;

  private final FairShare slots = new FairShare(MAX_CLIENTS, 1);

  /** Answers in the background, until the result is closed. */
  public static Closeable start(Node node) throws IOException {
    Listener listener = node.listen(PerfClient.SERVICE, Access.DEFAULT);
    PerfServer server = new PerfServer();
    Threads.startAcceptor(
        "weft-perf-accept",
        () -> {
          try {
            server.serve(listener);
          } catch (IOException e) {
            LOG.debug("perf is no longer served", e);
          }
        });
    return listener;
  }

  /** Answers until the listener is closed. */
  public void serve(Listener listener) throws IOException {
    while (true) {
      Connection connection;
      try {
        connection = listener.accept();
      } catch (ClosedChannelException closed) {
        return;
      }
      connection.setReadTimeout(PerfClient.TIMEOUT);
      connection.setWriteTimeout(PerfClient.TIMEOUT);
      // A virtual thread does not spin, and would add its wake-up to every round trip.
      if (!slots.tryTake(connection.peerTicket(), 1)) {
        refuse(connection);
      } else if (!Threads.tryStartDaemon("weft-perf", () -> answer(connection))) {
        slots.release(connection.peerTicket(), 1);
        refuse(connection);
      }
    }
  }

  private static void refuse(Connection connection) {
    try (connection) {
      new Echo(connection).send(PerfClient.BUSY);
    } catch (IOException e) {
      LOG.debug("could not refuse " + connection.peer(), e);
    }
  }

  private void answer(Connection connection) {
    CompletableFuture<Boolean> finished = new CompletableFuture<>();
    var _ =
        finished
            .orTimeout(MAX_SESSION.toSeconds(), TimeUnit.SECONDS)
            .exceptionally(
                _ -> {
                  connection.abort();
                  return false;
                });
    try (connection) {
      runSession(connection);
    } catch (IOException e) {
      LOG.debug("the measurement by " + connection.peer() + " broke off", e);
    } finally {
      finished.complete(true);
      slots.release(connection.peerTicket(), 1);
    }
  }

  private static void runSession(Connection connection) throws IOException {
    Echo echo = new Echo(connection);
    for (long number = PerfClient.VERSION; number != PerfClient.BULK; number = echo.receive()) {
      if (number == PerfClient.DESCRIBE) {
        HostFacts.write(connection.outputStream());
        return;
      }
      echo.send(number);
    }
    ByteBuffer sink = ByteBuffer.allocateDirect(READ_BYTES);
    long total = 0;
    for (int read = 0; read >= 0; read = connection.read(sink.clear())) {
      total += read;
    }
    echo.send(total);
  }
}
