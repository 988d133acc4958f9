package io.weft.cli.forward;

import io.weft.Access;
import io.weft.Connection;
import io.weft.Listener;
import io.weft.Node;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.text.Text;
import java.io.IOException;
import java.net.SocketAddress;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * The core of {@code weft expose}: it bridges each connection to a service to a new connection to
 * that service's backend. It adds no bytes to the stream.
 */
public final class Exposer {
  private final Map<Listener, Backend> backends = new LinkedHashMap<>();
  private final Listener reasonQueries;
  private final SessionLimiter sessions;
  private final RefusalReasons refusals = new RefusalReasons();

  /** Listens on each service until the node is closed. */
  public Exposer(Node node, Map<String, SocketAddress> services, Consumer<String> log)
      throws IOException {
    this(node, services, new SessionLimiter(SessionLimiter.LIMIT, new FailureLog(log)));
  }

  Exposer(Node node, Map<String, SocketAddress> services, SessionLimiter sessions)
      throws IOException {
    this.sessions = sessions;
    this.reasonQueries =
        node.listen(RefusalReasons.SERVICE, new Access.UsersOf(List.copyOf(services.keySet())));
    for (Map.Entry<String, SocketAddress> service : services.entrySet()) {
      backends.put(node.listen(service.getKey()), new Backend(service.getValue()));
    }
  }

  /** Serves clients, and throws when the node is closed. */
  public void serve() throws IOException {
    backends.forEach(
        (listener, backend) -> Threads.startDaemon("weft-expose", () -> serve(listener, backend)));
    refusals.serve(reasonQueries);
    throw new IOException("the node has left the grid");
  }

  private void serve(Listener listener, Backend backend) {
    try {
      while (true) {
        Connection connection = listener.accept();
        String peer = connection.peer();
        ConnectionEnd client = new ConnectionEnd(connection);
        sessions.start(
            connection.peerTicket(),
            client,
            () -> Bridge.join(client, dial(backend, peer)),
            reason -> {
              refusals.add(peer, reason);
              client.abort();
            });
      }
    } catch (IOException theNodeIsClosed) {
      // The thread in serve() reports it.
    }
  }

  private SocketEnd dial(Backend backend, String peer) throws IOException {
    try {
      SocketEnd end = backend.dial();
      refusals.forget(peer);
      return end;
    } catch (IOException e) {
      refusals.add(peer, "cannot connect to the exposed program: " + Text.reason(e));
      throw new IOException(
          "cannot connect to %s for %s: %s".formatted(backend, peer, Text.reason(e)), e);
    }
  }
}
