package io.weft.cli;

import io.weft.Member;
import io.weft.Node;
import io.weft.cli.shell.Terminal;
import io.weft.cli.shell.TextTable;
import io.weft.internal.text.Json;
import java.io.IOException;
import java.time.temporal.ChronoUnit;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    description = "List the other nodes of the grid.",
    footer = {"  weft nodes", "  weft nodes --ticket lyon.ticket --json"})
final class NodesCommand extends Subcommand implements Subcommand.Joining {
  @Mixin JoinOptions options = new JoinOptions();
  @Mixin JsonOption json = new JsonOption();

  @Override
  int run() throws IOException {
    List<Member> others;
    try (Node node = options.join()) {
      others = node.nodes().stream().filter(member -> !member.name().equals(node.name())).toList();
    }
    if (others.isEmpty()) {
      Terminal.note("no other node is registered");
    } else if (json.enabled) {
      for (Member member : others) {
        new Json()
            .put("node", member.name())
            .put("owner", member.owner())
            .put("address", member.address())
            .put("virtual_address", member.virtualAddress().getHostAddress())
            .put("since", since(member))
            .print();
      }
    } else {
      TextTable table = new TextTable("NODE", "OWNER", "ADDRESS", "VIRTUAL", "SINCE");
      others.forEach(
          member ->
              table.add(
                  member.name(),
                  member.owner(),
                  member.address(),
                  member.virtualAddress().getHostAddress(),
                  since(member)));
      table.print();
    }
    return DONE;
  }

  private static String since(Member member) {
    return member.since().truncatedTo(ChronoUnit.SECONDS).toString();
  }
}
