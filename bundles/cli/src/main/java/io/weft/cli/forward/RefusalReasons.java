package io.weft.cli.forward;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.Access;
import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.Listener;
import io.weft.Node;
import io.weft.cli.agent.Connector;
import io.weft.internal.lifecycle.Resources;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.log.Log;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.SequencedMap;
import org.jspecify.annotations.Nullable;

/**
 * Tells a peer why its connection to an exposed service was reset at once. The stream carries only
 * user data, so the peer asks on a second service. The response is empty, or a version byte and the
 * reason in UTF-8.
 */
final class RefusalReasons {
  static final String SERVICE = "weft.why";

  private static final Log LOG = Log.named("io.weft.cli");
  private static final byte VERSION = 1;
  private static final int MAX_PEERS = 1024;
  private static final int MAX_ANSWER_BYTES = 1024;
  private static final Duration TIMEOUT = Duration.ofSeconds(5);

  private record Refusal(String reason, Deadline expiry) {}

  /** By peer, oldest first. Guarded by this. */
  private final SequencedMap<String, Refusal> latest = new LinkedHashMap<>();

  private final Node node;

  // Guarded by this.
  private final List<String> services = new ArrayList<>();
  private @Nullable Listener queries;

  RefusalReasons(Node node) {
    this.node = node;
  }

  /** Answers the peers that may use a service, until the result is closed. */
  synchronized Closeable offerFor(String service) throws IOException {
    services.add(service);
    try {
      listenAgain();
    } catch (IOException e) {
      services.remove(service);
      throw e;
    }
    return () -> withdraw(service);
  }

  private synchronized void withdraw(String service) throws IOException {
    services.remove(service);
    listenAgain();
  }

  /** The access of a listener is fixed, so each change of the services needs a new one. */
  private void listenAgain() throws IOException {
    Resources.closeQuietly(queries);
    queries = null;
    if (!services.isEmpty()) {
      Listener listener = node.listen(SERVICE, new Access.UsersOf(services));
      queries = listener;
      Threads.startAcceptor("weft-why", () -> serve(listener));
    }
  }

  /** Notes a reason, before the peer's connection is aborted. */
  synchronized void add(String peer, String reason) {
    latest.putLast(peer, new Refusal(reason, Deadline.after(TIMEOUT)));
    if (latest.size() > MAX_PEERS) {
      latest.pollFirstEntry();
    }
  }

  /** Records that a connection of the peer succeeded, so a later reset has another cause. */
  synchronized void forget(String peer) {
    latest.remove(peer);
  }

  private synchronized ByteBuffer answerFor(String peer) {
    Refusal refusal = latest.get(peer);
    return refusal == null || refusal.expiry.expired()
        ? ByteBuffer.allocate(0)
        : UTF_8.encode((char) VERSION + refusal.reason);
  }

  /** Answers each peer about its own connections, until the listener is closed. */
  private void serve(Listener listener) {
    try {
      while (true) {
        answer(listener.accept());
      }
    } catch (IOException e) {
      LOG.debug(SERVICE + " has stopped", e);
    }
  }

  private void answer(Connection query) {
    try (query) {
      query.tryWrite(answerFor(query.peer())); // A new connection has room for it.
    } catch (IOException e) {
      LOG.debug("could not answer " + query.peer(), e);
    }
    var _ = query.delivered(); // Keeps the node from reporting a lost response at its exit.
  }

  /** Returns the reason if {@code peer} has just refused this node, and answers the query. */
  static Optional<String> ask(Connector node, String peer) {
    ConnectOptions now = ConnectOptions.DEFAULTS.withWait(Duration.ZERO).withTimeout(TIMEOUT);
    try (Connection connection = node.connect(peer, SERVICE, now)) {
      connection.shutdownOutput(); // This tells the query from a request for receipts.
      connection.setReadTimeout(TIMEOUT);
      byte[] answer = connection.inputStream().readNBytes(MAX_ANSWER_BYTES);
      return answer.length > 1 && answer[0] == VERSION
          ? Optional.of(Text.printable(new String(answer, 1, answer.length - 1, UTF_8)))
          : Optional.empty();
    } catch (IOException e) {
      LOG.debug("could not ask " + peer + " why", e);
      return Optional.empty();
    }
  }
}
