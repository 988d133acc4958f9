package io.weft.cli;

import io.weft.Node;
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

/** What the commands share that let this host's programs into the grid. */
abstract class LocalListenerCommand extends Subcommand implements Subcommand.Joining {
  @Option(
      names = "--shared",
      order = 40,
      description = "Serve every user of this host. Default: only you, on loopback.")
  boolean shared;

  @Mixin JoinOptions options = new JoinOptions();
  @Mixin JsonOption json = new JsonOption();

  /** Does what has to be done between joining and saying that it is ready. */
  void prepare(Node node) {}

  /** Serves callers until the entrance is closed. */
  abstract void serve(LocalListener listener, Node node) throws IOException, InterruptedException;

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
    try (LocalListener listener = LocalListener.open(requested, access)) {
      Node node = options.joinAsForwarder();
      prepare(node);
      String bound = SocketAddresses.text(listener.address());
      Integer port = null;
      if (listener.address() instanceof InetSocketAddress tcp) {
        port = tcp.getPort();
        if (!tcp.getAddress().isLoopbackAddress()) {
          Terminal.note(
              "warning: %s is not loopback: whoever reaches it can use %s as %s, with no ticket"
                  .formatted(bound, destination, node.name()));
        }
      }
      if (json.enabled) {
        new Json().put("address", bound).put("port", port).print();
      } else if (requested instanceof InetSocketAddress tcp && tcp.getPort() == 0) {
        Terminal.result(String.valueOf(port));
      }
      Terminal.note(node.name() + " is ready on " + bound + ", which leads to " + destination);
      serve(listener, node);
    }
    return DONE;
  }
}
