package io.weft.cli;

import io.weft.NodeName;
import io.weft.ServiceListing;
import io.weft.cli.agent.Connector;
import io.weft.cli.shell.Terminal;
import io.weft.cli.shell.TextTable;
import io.weft.internal.text.Json;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description = {
      "List the services that you may use.",
      "Without NODE it asks every node. It names those that do not answer, and then exits with 1."
    },
    footer = {"  weft services", "  weft services solver.lyon --json"})
final class ServicesCommand extends Subcommand implements Subcommand.Connecting {
  @Parameters(paramLabel = "NODE", arity = "0..1", description = "NAME.SITE, or NAME in this site.")
  @Nullable String target;

  @Option(
      names = "--timeout",
      paramLabel = "TIME",
      description = "Without NODE, wait this long for all answers (default: 10s).")
  Duration timeout = Duration.ofSeconds(10);

  @Mixin JoinOptions options = new JoinOptions();
  @Mixin JsonOption json = new JsonOption();

  @Override
  int run() throws IOException {
    if (!timeout.isPositive()) {
      throw new IllegalArgumentException("--timeout must be more than 0");
    }
    ServiceListing listing;
    // A listing waits for an absent node as long as the node that asks was told to.
    try (Connector node =
        options.givenWait().isPresent() ? Connector.of(options.join()) : options.connector()) {
      listing = target == null ? node.services(timeout) : askOne(node, target);
    }
    print(listing.byNode());
    listing
        .unanswered()
        .forEach((node, why) -> Terminal.note("no answer from " + node + ": " + why));
    return listing.unanswered().isEmpty() ? DONE : FAILED;
  }

  private static ServiceListing askOne(Connector node, String target) throws IOException {
    String name = NodeName.parse(target, NodeName.parse(node.name()).site()).toString();
    return new ServiceListing(new TreeMap<>(Map.of(name, node.services(target))), new TreeMap<>());
  }

  private void print(Map<String, List<String>> byNode) {
    if (byNode.values().stream().allMatch(List::isEmpty)) {
      Terminal.note("found no service that you may use");
    } else if (json.enabled) {
      byNode.forEach(
          (node, services) ->
              services.forEach(one -> new Json().put("node", node).put("service", one).print()));
    } else {
      TextTable table = new TextTable("NODE", "SERVICE");
      byNode.forEach((node, services) -> services.forEach(one -> table.add(node, one)));
      table.print();
    }
  }
}
