package io.weft.cli;

import io.weft.Connection;
import io.weft.Node;
import io.weft.cli.forward.Receipts;
import io.weft.cli.forward.Target;
import io.weft.cli.shell.Posix;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    name = "connect",
    description = {
      "Connect to a service, and join it to standard input and output.",
      StandardStreams.HELP
    },
    footer = "  tar c data | weft connect store.lyon:backup --wait 1m")
final class ConnectCommand extends Subcommand {
  @Parameters(paramLabel = "NODE:SERVICE", description = "Whom to connect to.")
  String target = "";

  @Mixin JoinOptions options = new JoinOptions();

  @Override
  int run() throws IOException, InterruptedException {
    Target far = Target.parse(target);
    Posix posix = new Posix();
    try (Node node = options.join()) {
      Connection connection = node.connect(far.node(), far.service());
      StandardStreams streams =
          new StandardStreams(node, connection, Receipts.request(node, connection.peer()), posix);
      try {
        streams.copy();
      } catch (IOException e) {
        throw streams.heard() ? e : Target.explain(e, node, connection);
      }
    }
    return DONE;
  }
}
