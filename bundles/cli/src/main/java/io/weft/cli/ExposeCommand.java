package io.weft.cli;

import io.weft.cli.agent.Agent;
import io.weft.cli.forward.Forwarding;
import io.weft.cli.forward.SocketAddresses;
import io.weft.cli.shell.Terminal;
import java.io.IOException;
import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    description = {
      "Publish a local port or Unix socket as a service.",
      "Nodes of the same site or owner may connect, and those of --allow. To be reached"
          + " through 'weft proxy', the service must be a number."
    },
    footer = {
      "  weft expose http localhost:8000 --name web",
      "  weft expose 80 localhost:8000 22 localhost:22 --name web",
      "  weft expose postgres unix:/run/postgresql/.s.PGSQL.5432 --name store"
    })
final class ExposeCommand extends Subcommand implements Subcommand.Joining {
  @Parameters(
      arity = "2..*",
      hideParamSyntax = true,
      paramLabel = "SERVICE HOST:PORT|unix:PATH",
      description =
          "The service's name or number, and the address to which each connection is forwarded. More pairs may follow.")
  List<String> words = new ArrayList<>();

  @Mixin JoinOptions options = new JoinOptions();

  @Override
  int run() throws IOException, InterruptedException {
    if (words.size() % 2 != 0) {
      throw new IllegalArgumentException(
          "the service \"%s\" lacks its HOST:PORT or unix:PATH".formatted(words.getLast()));
    }
    Map<String, SocketAddress> services = new LinkedHashMap<>();
    for (int i = 0; i < words.size(); i += 2) {
      if (services.put(words.get(i), SocketAddresses.toDial(words.get(i + 1))) != null) {
        throw new IllegalArgumentException("the service \"" + words.get(i) + "\" is given twice");
      }
    }
    try (Agent agent = new Agent(options.joinAsForwarder())) {
      Forwarding forwarding =
          agent.host("forwarding", new Forwarding(agent.node(), Terminal::error));
      for (Map.Entry<String, SocketAddress> service : services.entrySet()) {
        forwarding.expose(service.getKey(), service.getValue(), options.givenWait());
      }
      services.forEach(
          (service, address) ->
              Terminal.note(
                  "%s:%s is ready, and forwards to %s"
                      .formatted(agent.node().name(), service, SocketAddresses.text(address))));
      agent.await();
    }
    return DONE;
  }
}
