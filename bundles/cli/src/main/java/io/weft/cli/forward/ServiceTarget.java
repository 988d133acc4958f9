package io.weft.cli.forward;

import io.weft.ConnectFailedException;
import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.Node;
import io.weft.NodeName;
import io.weft.cli.agent.Connector;
import io.weft.cli.shell.PathKind;
import io.weft.internal.log.Log;
import io.weft.internal.text.Text;
import io.weft.spi.Assembly;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** A node's service. The name is resolved for each client, so the node may restart or move. */
public record ServiceTarget(String node, String service) {
  private static final Log LOG = Log.named("io.weft.cli");

  /** Clients come and go, so each is a stream of one link. */
  static final ConnectOptions OPTIONS = ConnectOptions.DEFAULTS.withSharedLink();

  private static final Duration PRECONNECT_TIMEOUT = Duration.ofSeconds(10);

  /**
   * Reads {@code NODE:SERVICE}.
   *
   * @throws IllegalArgumentException for anything else
   */
  public static ServiceTarget parse(String text) {
    String[] parts = text.split(":", 2);
    if (parts.length < 2 || !isServiceName(parts[1])) {
      throw new IllegalArgumentException(
          "bad target \"" + text + "\": expected NODE:SERVICE, as in solver.lyon:results");
    }
    NodeName.parse(parts[0], "any");
    return new ServiceTarget(parts[0], parts[1]);
  }

  private static boolean isServiceName(String text) {
    return text.matches("(?!\\s*$)[^\\p{C}\\p{Zl}\\p{Zp}]{1,128}");
  }

  /**
   * Returns the name, if a user may offer a service under it.
   *
   * @throws IllegalArgumentException if it is malformed or reserved
   */
  public static String checkOffered(String name) {
    if (!isServiceName(name) || name.regionMatches(true, 0, "weft.", 0, 5)) {
      throw new IllegalArgumentException(
          "bad service \"" + name + "\": expected up to 128 characters, not starting with weft.");
    }
    return name;
  }

  /**
   * Opens the control channel in advance, so that the first client need not wait for it. If it
   * starts on the relay, this waits for a better path, because a connection stays on its first.
   *
   * @param warn gets the reason if the node cannot be reached
   * @return whether the service is known to be up
   */
  boolean preconnect(Node from, Consumer<String> warn) {
    ConnectOptions now = OPTIONS.withWait(Duration.ZERO).withTimeout(PRECONNECT_TIMEOUT);
    try (Connection ping = from.connect(node, Node.PING_SERVICE, now)) {
      String driver = Assembly.parse(ping.assembly()).layers().getLast().component();
      if (!ping.settled().isDone() && PathKind.of(driver) == PathKind.RELAY) {
        ping.settled().join();
      }
      return from.services(node).contains(service);
    } catch (IOException e) {
      // A peer may refuse pings and still allow this service.
      if (!(e instanceof ConnectFailedException failed
          && failed.reason() == ConnectFailedException.Reason.REFUSED)) {
        warn.accept("warning: " + node + " cannot be reached yet: " + Text.reason(e));
      }
      return false;
    }
  }

  Connection connect(Node from, ConnectOptions options) throws IOException {
    Connection connection = from.connect(node, service, options);
    LOG.debug("connected to " + this + " over " + connection.assembly());
    return connection;
  }

  /** Bridges a client to a connection from {@link #connect}, and asks why if the peer refuses. */
  CompletableFuture<BridgeOutcome> bridge(
      BridgeEnd client, Connection connection, ServiceContext context) {
    return context
        .bridges()
        .start(client, new ConnectionEnd(connection))
        .thenCompose(outcome -> explained(outcome, context.node(), connection));
  }

  /** Adds the peer's reason to the outcome of a bridge that it broke before its first byte. */
  static CompletableFuture<BridgeOutcome> explained(
      BridgeOutcome outcome, Node from, Connection connection) {
    IOException failure = outcome.failure();
    return failure == null || !outcome.brokeBeforeFirstByte()
        ? CompletableFuture.completedFuture(outcome)
        : OffLoopCalls.run(
            "weft-why",
            () -> outcome.withFailure(explain(failure, Connector.of(from), connection)));
  }

  /** For a connection that broke before anything came, returns the cause that the peer gives. */
  public static IOException explain(IOException failure, Connector from, Connection connection) {
    String target = connection.peer() + ":" + connection.service();
    return RefusalReasons.ask(from, connection.peer())
        .map(reason -> new IOException(target + " says: " + reason, failure))
        .orElse(failure);
  }

  @Override
  public String toString() {
    return node + ":" + service;
  }
}
