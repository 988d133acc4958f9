package io.weft.cli;

import static io.weft.cli.ComponentsCommand.word;

import io.weft.Finding;
import io.weft.NodeConfig;
import io.weft.cli.shell.TextTable;
import io.weft.internal.text.Json;
import io.weft.spi.Launcher;
import java.io.IOException;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    description = {
      "Check the ticket, clock, outbound path, NAT and components.",
      "It prints each problem with its fix, and exits with 1 if there is one. It does not join, so it can run"
          + " beside a node with the same options."
    },
    footer = {"  weft doctor", "  weft doctor --site-file site.xml --json"})
final class DoctorCommand extends Subcommand {
  @Mixin JoinOptions options = new JoinOptions();
  @Mixin JsonOption json = new JsonOption();

  @Override
  int run() throws IOException {
    NodeConfig config = options.builder().config();
    List<Finding> findings;
    try (Launcher.Lease lease = options.plugins.launch()) {
      findings = lease.engine().examine(config);
    }
    if (json.enabled) {
      for (Finding finding : findings) {
        new Json()
            .put("check", finding.subject())
            .put("result", word(finding.level()))
            .put("detail", finding.text())
            .print();
      }
    } else {
      TextTable table = new TextTable("CHECK", "RESULT", "DETAIL");
      findings.forEach(found -> table.add(found.subject(), word(found.level()), found.text()));
      table.print();
    }
    return findings.stream().anyMatch(found -> found.level() == Finding.Level.PROBLEM)
        ? FAILED
        : DONE;
  }
}
