package io.weft.cli.forward;

import io.weft.Connection;
import io.weft.Listener;
import io.weft.Node;
import io.weft.support.Text;
import java.io.IOException;
import java.net.SocketAddress;
import java.util.function.Consumer;

/** Joins each connection to a service to a new connection to a program, and adds no byte. */
public final class Exposer {
  private final Listener listener;
  private final Program program;
  private final Sessions sessions;
  private final Refusals refusals = new Refusals();

  /** Starts to listen on {@code service}, until the node is closed. */
  public Exposer(Node node, String service, SocketAddress program, Consumer<String> log)
      throws IOException {
    this(node, service, program, new Sessions(Sessions.LIMIT, new FailureLog(log)));
  }

  Exposer(Node node, String service, SocketAddress program, Sessions sessions) throws IOException {
    this.program = new Program(program);
    this.sessions = sessions;
    Listener askers = node.listen(Refusals.SERVICE);
    this.listener = node.listen(service);
    Thread.ofVirtual().name("weft-why").start(() -> refusals.serve(askers));
  }

  /** Serves callers, and throws when the node is closed. */
  public void serve() throws IOException {
    while (true) {
      Connection connection = listener.accept();
      String peer = connection.peer();
      GridEnd caller = new GridEnd(connection);
      sessions.start(
          caller,
          () -> Bridge.join(caller, dial(peer)),
          reason -> {
            refusals.add(peer, reason);
            caller.abort();
          });
    }
  }

  private SocketEnd dial(String peer) throws IOException {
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
