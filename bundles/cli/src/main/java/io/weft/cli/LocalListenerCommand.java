package io.weft.cli;

import io.weft.Node;
import io.weft.cli.agent.Agent;
import io.weft.cli.forward.Forwarding;
import io.weft.cli.forward.LocalListener;
import io.weft.cli.forward.LocalUserCheck;
import io.weft.cli.forward.SocketAddresses;
import io.weft.cli.shell.Posix;
import io.weft.cli.shell.Terminal;
import io.weft.internal.text.Json;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The base of {@code forward} and {@code proxy}, which listen for local programs. */
abstract class LocalListenerCommand extends Subcommand implements Subcommand.Joining {
  @Option(
      names = "--shared",
      order = 40,
      description = "Serve every user of this host. Default: only you, on loopback.")
  boolean shared;

  @Mixin JoinOptions options = new JoinOptions();
  @Mixin JsonOption json = new JsonOption();

  /** Starts to serve the listener's clients, before the command reports that it is ready. */
  abstract void serve(Forwarding forwarding, LocalListener listener) throws IOException;

  /**
   * Listens, joins and serves, until a signal ends the process.
   *
   * @param destination where the callers get to, for messages
   */
  final int listen(String listen, String destination) throws IOException, InterruptedException {
    SocketAddress requested = SocketAddresses.toListen(listen);
    if (!(requested instanceof InetSocketAddress)) {
      Posix.keepNewFilesPrivate();
    }
    LocalUserCheck access =
        new LocalUserCheck(requested, shared, options.auditLog(), Terminal::error);
    // In this order, an address that is in use is reported before any wait for the rendezvous.
    try (LocalListener listener = LocalListener.open(requested, access);
        Agent agent = new Agent(options.joinAsForwarder())) {
      Node node = agent.node();
      serve(agent.host("forwarding", new Forwarding(node, Terminal::error)), listener);
      String bound = SocketAddresses.text(listener.address());
      Integer port = listener.address() instanceof InetSocketAddress tcp ? tcp.getPort() : null;
      warnIfOpenToNetwork(listener, destination, node);
      if (json.enabled) {
        new Json().put("address", bound).put("port", port).print();
      } else if (requested instanceof InetSocketAddress tcp && tcp.getPort() == 0) {
        Terminal.result(String.valueOf(port));
      }
      Terminal.note(node.name() + " is ready on " + bound + ", and forwards to " + destination);
      agent.await();
    }
    return DONE;
  }

  static void warnIfOpenToNetwork(LocalListener listener, String destination, Node node) {
    if (listener.address() instanceof InetSocketAddress tcp
        && !tcp.getAddress().isLoopbackAddress()) {
      Terminal.note(
          "warning: %s is not loopback: whoever reaches it can use %s as %s, with no ticket"
              .formatted(SocketAddresses.text(tcp), destination, node.name()));
    }
  }
}
