package io.weft.cli.forward;

import io.weft.Access;
import io.weft.Connection;
import io.weft.Listener;
import io.weft.Node;
import io.weft.internal.text.Text;
import java.io.IOException;
import java.net.SocketAddress;
import java.nio.channels.ClosedChannelException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Joins each connection to a service to a new connection to a program, and adds no byte. */
public final class Exposer {
  private final Map<Listener, Program> programs = new LinkedHashMap<>();
  private final Listener askers;
  private final Sessions sessions;
  private final Refusals refusals = new Refusals();

  /** Starts to listen on the service of each program, until the node is closed. */
  public Exposer(Node node, Map<String, SocketAddress> services, Consumer<String> log)
      throws IOException {
    this(node, services, new Sessions(Sessions.LIMIT, new FailureLog(log)));
  }

  Exposer(Node node, Map<String, SocketAddress> services, Sessions sessions) throws IOException {
    this.sessions = sessions;
    this.askers = node.listen(Refusals.SERVICE, new Access.UsersOf(List.copyOf(services.keySet())));
    for (Map.Entry<String, SocketAddress> service : services.entrySet()) {
      programs.put(node.listen(service.getKey()), new Program(service.getValue()));
    }
  }

  /** Serves callers, and throws when the node is closed. */
  public void serve() throws IOException {
    programs.forEach(
        (listener, program) ->
            Thread.ofPlatform().daemon().name("weft-expose").start(() -> serve(listener, program)));
    refusals.serve(askers);
    throw new ClosedChannelException();
  }

  private void serve(Listener listener, Program program) {
    try {
      while (true) {
        Connection connection = listener.accept();
        String peer = connection.peer();
        GridEnd caller = new GridEnd(connection);
        sessions.start(
            connection.peerTicket(),
            caller,
            () -> Bridge.join(caller, dial(program, peer)),
            reason -> {
              refusals.add(peer, reason);
              caller.abort();
            });
      }
    } catch (IOException theNodeIsClosed) {
      // The thread that answers askers reports it.
    }
  }

  private SocketEnd dial(Program program, String peer) throws IOException {
    try {
      SocketEnd end = program.dial();
      refusals.forget(peer);
      return end;
    } catch (IOException e) {
      refusals.add(peer, "cannot connect to the exposed program: " + Text.reason(e));
      throw new IOException(
          "cannot connect to %s for %s: %s".formatted(program, peer, Text.reason(e)), e);
    }
  }
}
