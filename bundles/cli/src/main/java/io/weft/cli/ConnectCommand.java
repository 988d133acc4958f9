package io.weft.cli;

import io.weft.Connection;
import io.weft.cli.agent.Connector;
import io.weft.cli.forward.DeliveryReceipts;
import io.weft.cli.forward.ServiceTarget;
import io.weft.cli.shell.Posix;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    description = {
      "Connect standard input and output to a service, like netcat.",
      StandardStreams.HELP
    },
    footer = "  tar c data | weft connect store.lyon:backup --wait 1m")
final class ConnectCommand extends Subcommand implements Subcommand.Connecting {
  @Parameters(paramLabel = "NODE:SERVICE", description = "The service to connect to.")
  String target = "";

  @Mixin JoinOptions options = new JoinOptions();

  @Override
  int run() throws IOException, InterruptedException {
    ServiceTarget remote = ServiceTarget.parse(target);
    Posix posix = new Posix();
    try (Connector node = options.connector()) {
      Connection connection = node.connect(remote.node(), remote.service());
      StandardStreams streams =
          new StandardStreams(node, connection, DeliveryReceipts.request(node, connection), posix);
      try {
        streams.copy();
      } catch (IOException e) {
        throw streams.received() ? e : ServiceTarget.explain(e, node, connection);
      }
    }
    return DONE;
  }
}
