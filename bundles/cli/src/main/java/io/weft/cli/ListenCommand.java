package io.weft.cli;

import io.weft.Connection;
import io.weft.Listener;
import io.weft.Node;
import io.weft.cli.agent.Connector;
import io.weft.cli.forward.DeliveryReceipts;
import io.weft.cli.shell.Posix;
import io.weft.cli.shell.Terminal;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    description = {
      "Accept one connection for standard input and output, like netcat.",
      StandardStreams.HELP
    },
    footer = "  weft listen backup --name store > data.tar")
final class ListenCommand extends Subcommand implements Subcommand.Joining {
  @Parameters(paramLabel = "SERVICE", description = "A name or a number.")
  String service = "";

  @Mixin JoinOptions options = new JoinOptions();

  @Override
  int run() throws IOException, InterruptedException {
    Posix posix = new Posix();
    try (Node node = options.join();
        Listener requests = DeliveryReceipts.listen(node, service)) {
      Connection connection;
      try (Listener listener = node.listen(service)) {
        Terminal.note(node.name() + " is ready: weft connect " + node.name() + ":" + service);
        connection = listener.accept();
      }
      new StandardStreams(
              Connector.of(node),
              connection,
              DeliveryReceipts.offer(requests, connection.peer()),
              posix)
          .copy();
    }
    return DONE;
  }
}
