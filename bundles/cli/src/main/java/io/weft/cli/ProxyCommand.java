package io.weft.cli;

import io.weft.cli.forward.Forwarding;
import io.weft.cli.forward.LocalListener;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    description = {
      "Run a SOCKS5 proxy into the grid.",
      "The host is NAME.SITE.weft, and the port is the service. Every other host is refused."
    },
    footer = {
      "  weft proxy 1080 &",
      "  curl --proxy socks5h://localhost:1080 http://web.lyon.weft:80/"
    })
final class ProxyCommand extends LocalListenerCommand {
  @Parameters(
      paramLabel = "[HOST:]PORT",
      description =
          "Where to listen: on localhost if no host is given. Port 0 takes a free one and prints"
              + " it. unix:PATH is a socket that only you can open.")
  String listen = "";

  @Override
  int run() throws IOException, InterruptedException {
    return listen(listen, "the grid");
  }

  @Override
  void serve(Forwarding forwarding, LocalListener listener) {
    forwarding.proxy(listener);
  }
}
