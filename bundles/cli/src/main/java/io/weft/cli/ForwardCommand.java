package io.weft.cli;

import io.weft.cli.forward.Forwarding;
import io.weft.cli.forward.LocalListener;
import io.weft.cli.forward.ServiceTarget;
import io.weft.cli.shell.Terminal;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    description = {
      "Forward a local port or Unix socket to a service.",
      "Clients are held until the service has been up once. It keeps listening while the service"
          + " restarts or moves. Meanwhile clients are reset, or held for as long as --wait says."
    },
    footer = {
      "  weft forward 8080 web.lyon:http --wait 1m",
      "  weft forward unix:db.sock store.lyon:postgres"
    })
final class ForwardCommand extends LocalListenerCommand {
  @Parameters(
      index = "0",
      paramLabel = "[HOST:]PORT|unix:PATH",
      description =
          "Where to listen: on localhost if no host is given. Port 0 takes a free one and prints"
              + " it. Only you can open a Unix socket.")
  String listen = "";

  @Parameters(index = "1", paramLabel = "NODE:SERVICE", description = "The service to forward to.")
  String target = "";

  @Override
  int run() throws IOException, InterruptedException {
    return listen(listen, ServiceTarget.parse(target).toString());
  }

  @Override
  void serve(Forwarding forwarding, LocalListener listener) throws IOException {
    forwarding
        .forward(listener, ServiceTarget.parse(target), options.givenWait())
        .preconnect(Terminal::note);
  }
}
