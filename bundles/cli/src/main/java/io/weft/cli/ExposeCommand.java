package io.weft.cli;

import io.weft.Node;
import io.weft.cli.forward.Addresses;
import io.weft.cli.forward.Exposer;
import java.io.IOException;
import java.net.SocketAddress;
import java.nio.channels.ClosedChannelException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    name = "expose",
    description = {
      "Offer a program's port or Unix socket as a service.",
      "Any node of the grid may connect, unless the site file limits the service. To be reached"
          + " through 'weft proxy', the service must be a number."
    },
    footer = {
      "  weft expose http localhost:8000 --name web",
      "  weft expose postgres unix:/run/postgresql/.s.PGSQL.5432 --name store"
    })
final class ExposeCommand extends Subcommand {
  @Parameters(index = "0", paramLabel = "SERVICE", description = "A name or a number.")
  String service = "";

  @Parameters(
      index = "1",
      paramLabel = "HOST:PORT|unix:PATH",
      description = "Where the program listens. It is dialled for each connection.")
  String program = "";

  @Mixin JoinOptions options = new JoinOptions();

  @Override
  int run() throws IOException {
    SocketAddress address = Addresses.toDial(program);
    Node node = options.joinAsMiddleman();
    try {
      Exposer exposer = new Exposer(node, service, address, Terminal::error);
      Terminal.note("%s:%s is ready, and leads to %s".formatted(node.name(), service, program));
      exposer.serve();
    } catch (ClosedChannelException e) {
      throw new IOException("the node has left the grid", e);
    }
    return DONE;
  }
}
