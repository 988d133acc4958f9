package io.weft.cli.vnet;

import io.weft.Connection;
import io.weft.ProgramPorts;
import io.weft.cli.forward.BridgeOutcome;
import io.weft.cli.forward.Bridges;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.log.Log;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** The connections that the agent carries for the program, and their delivery. Thread-safe. */
final class ProgramStreams {
  private static final Log LOG = Log.sanitizing("io.weft");
  private static final Duration STALL_TIMEOUT = Duration.ofSeconds(60);

  /** A longer wait after the program's end is explained to the user. */
  private static final Duration QUIET_WAIT = Duration.ofSeconds(5);

  /** A peer's death reaches its control channel at about the same time as its connections. */
  private static final Duration CONTROL_CHANNEL_LAG = Duration.ofMillis(100);

  /** Makes the agent's end of a connection to the program. */
  interface Dial {
    SocketChannel run() throws IOException;
  }

  private record Undelivered(Connection connection, IOException failure) {}

  private final Bridges bridges;
  private final ProgramPorts ports;

  // Guarded by this.
  private final List<Undelivered> undelivered = new ArrayList<>();
  private int open;
  private boolean draining;

  ProgramStreams(Bridges bridges, ProgramPorts ports) {
    this.bridges = bridges;
    this.ports = ports;
  }

  /**
   * Dials the program and starts to copy. The stream counts from before the dial, since the program
   * may write and exit before the dial has returned. A failure aborts the connection.
   */
  void carry(Connection connection, Dial dial) throws IOException {
    synchronized (this) {
      open++;
    }
    SocketChannel socket;
    try {
      socket = dial.run();
    } catch (IOException | RuntimeException e) {
      connection.abort();
      ended();
      throw e;
    }
    var _ =
        bridges
            .start(socket, "the program's socket", connection)
            .thenAccept(outcome -> ended(connection, outcome));
  }

  private synchronized void ended(Connection connection, BridgeOutcome outcome) {
    IOException failure = outcome.failure();
    if (failure != null) {
      LOG.debug(Text.reason(failure));
      if (draining && !outcome.delivered()) {
        undelivered.add(new Undelivered(connection, failure));
      }
    }
    ended();
  }

  private synchronized void ended() {
    if (--open == 0) {
      notifyAll();
    }
  }

  /**
   * Waits until every stream has ended.
   *
   * @throws IOException if one stalled or its path failed. A peer that closes or resets its end
   *     first is no failure, as it would be none on a real network.
   */
  void drain() throws IOException {
    List<Undelivered> suspects = awaitEnd();
    if (!suspects.isEmpty()) {
      Threads.sleep(CONTROL_CHANNEL_LAG);
    }
    List<Undelivered> lost =
        suspects.stream()
            .filter(
                one ->
                    one.failure instanceof SocketTimeoutException
                        || ports.pathFailed(one.connection))
            .toList();
    if (!lost.isEmpty()) {
      Undelivered first = lost.getFirst();
      throw new IOException(
          "not all that the program wrote has reached %s%s: %s"
              .formatted(
                  first.connection.peer(),
                  lost.size() > 1 ? ", on " + lost.size() + " connections in all" : "",
                  Text.reason(first.failure)),
          first.failure);
    }
  }

  private List<Undelivered> awaitEnd() throws IOException {
    synchronized (this) {
      draining = true;
    }
    if (!Waits.isDoneBy(bridges.drain(STALL_TIMEOUT), Deadline.after(QUIET_WAIT))) {
      LOG.warn(
          "the program has ended; waiting until its connections are delivered, or until processes"
              + " that it left running close them or leave them idle for "
              + STALL_TIMEOUT.toSeconds()
              + " s");
    }
    synchronized (this) {
      try {
        while (open > 0) {
          wait();
        }
      } catch (InterruptedException e) {
        throw Threads.interrupted();
      }
      return List.copyOf(undelivered);
    }
  }
}
