package io.weft.cli;

import io.weft.Explanation;
import io.weft.Node;
import io.weft.cli.shell.Candidates;
import io.weft.cli.shell.Terminal;
import io.weft.cli.shell.TextTable;
import io.weft.cli.shell.Units;
import io.weft.internal.text.Json;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    description = {
      "Show the path to a node, and why no better path works.",
      "It tries every candidate of the rule that matches. The service sees no connection."
    },
    footer = {"  weft explain solver.lyon", "  weft explain store.lyon:files --json"})
final class ExplainCommand extends Subcommand implements Subcommand.Joining {
  @Parameters(
      paramLabel = "NODE[:SERVICE]",
      description = "NAME.SITE, or NAME in this site. The default service is that of ping.")
  String target = "";

  @Mixin JoinOptions options = new JoinOptions();
  @Mixin JsonOption json = new JsonOption();

  @Override
  int run() throws IOException {
    String[] parts = target.split(":", 2);
    String service = parts.length == 2 ? parts[1] : Node.PING_SERVICE;
    JoinOptions.checkPeer(parts[0]);
    Explanation explanation;
    try (Node node = options.join()) {
      explanation = node.explain(parts[0], service);
    }
    if (json.enabled) {
      printJson(explanation, service);
    } else {
      print(explanation, service);
    }
    return explanation.assembly().isPresent() ? DONE : FAILED;
  }

  private static void print(Explanation explanation, String service) {
    Terminal.result(explanation.peer() + ":" + service);
    Terminal.result("  bootstrap  " + explanation.bootstrap());
    Terminal.result("  control    " + explanation.controlAssembly());
    Terminal.result("             by the " + explanation.controlRule());
    Terminal.result("  data       " + explanation.assembly().orElse("nothing works"));
    Terminal.result("             by the " + explanation.rule());
    Terminal.result("");
    TextTable table = new TextTable("CANDIDATE", "TIME", "OUTCOME");
    for (Explanation.Candidate candidate : explanation.candidates()) {
      table.add(
          candidate.assembly(),
          candidate.tried() ? Units.time(candidate.time()) : "-",
          Candidates.outcome(explanation, candidate));
    }
    table.print();
  }

  private static void printJson(Explanation explanation, String service) {
    List<Json> candidates = new ArrayList<>();
    for (Explanation.Candidate candidate : explanation.candidates()) {
      candidates.add(
          new Json()
              .put("assembly", candidate.assembly())
              .put("ok", candidate.failure().isEmpty())
              .put(
                  "time_ms", candidate.tried() ? (Double) (candidate.time().toNanos() / 1e6) : null)
              .put("reason", candidate.failure().orElse(null)));
    }
    new Json()
        .put("node", explanation.peer())
        .put("service", service)
        .put("ok", explanation.assembly().isPresent())
        .put("bootstrap", explanation.bootstrap())
        .put("control", explanation.controlAssembly())
        .put("control_rule", explanation.controlRule())
        .put("assembly", explanation.assembly().orElse(null))
        .put("rule", explanation.rule())
        .put("candidates", candidates)
        .print();
  }
}
