package io.weft.cli;

import io.weft.ConfigException;
import io.weft.Node;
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
    String[] parts = target.split(":", 2);
    if (parts.length < 2 || parts[1].isEmpty()) {
      throw new ConfigException(
          "bad target \"" + target + "\": expected NODE:SERVICE, as in solver.lyon:results");
    }
    JoinOptions.checkPeer(parts[0]);
    Posix posix = new Posix();
    try (Node node = options.join()) {
      new StandardStreams(node, node.connect(parts[0], parts[1]), posix).copy();
    }
    return DONE;
  }
}
