package io.weft.cli;

import static io.weft.cli.ComponentsCommand.word;

import io.weft.Engine;
import io.weft.Finding;
import io.weft.Node;
import io.weft.NodeBuilder;
import io.weft.NodeConfig;
import io.weft.cli.FabricReport.Line;
import io.weft.cli.measure.PerfClient;
import io.weft.cli.shell.TextTable;
import io.weft.internal.text.Json;
import io.weft.internal.text.Text;
import io.weft.spi.Launcher;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    description = {
      "Check the ticket, clock, outbound path, NAT and components.",
      "It prints each problem with its fix, and exits with 1 if there is one. Without --fabric it does not join,"
          + " so it can run beside a node with the same options."
    },
    footer = {
      "  weft doctor",
      "  weft doctor --site-file site.xml --json",
      "  weft doctor --fabric solver"
    })
final class DoctorCommand extends Subcommand {
  @Option(
      names = "--fabric",
      paramLabel = "NODE",
      description =
          "Also move checked data to this 'weft node' over each fabric, or over the stack of"
              + " --assembly. Measure it, and list the versions and adapters of both hosts.")
  @Nullable String peer;

  @Option(
      names = "--time",
      paramLabel = "TIME",
      description = "How long each measurement of --fabric takes, up to 60s. Default: 2s.")
  Duration time = Duration.ofSeconds(2);

  @Mixin JoinOptions options = new JoinOptions();
  @Mixin JsonOption json = new JsonOption();

  @Override
  int run() throws IOException {
    PerfClient.checkTime(time);
    if (peer != null) {
      JoinOptions.checkPeer(peer);
    }
    NodeConfig config = options.builder().config();
    List<Line> lines = new ArrayList<>();
    try (Launcher.Lease lease = options.plugins.launch()) {
      List<Finding> findings = lease.engine().examine(config);
      findings.forEach(finding -> lines.add(new Line(finding)));
      if (peer != null) {
        tryFabrics(lease.engine(), config, peer, findings, lines);
      }
    }
    print(lines);
    return lines.stream().anyMatch(line -> line.finding().level() == Finding.Level.PROBLEM)
        ? FAILED
        : DONE;
  }

  private void tryFabrics(
      Engine engine, NodeConfig config, String node, List<Finding> findings, List<Line> lines)
      throws IOException {
    List<String> stacks =
        config
            .assembly()
            .map(stack -> List.of(stack.toString()))
            .orElseGet(() -> FabricReport.stacks(engine.inventory(), findings));
    // The peer's description must arrive even if that stack is broken.
    Map<String, String> variables = new HashMap<>(System.getenv());
    variables.putAll(options.variables());
    variables.remove("WEFT_ASSEMBLY");
    try (Node local = engine.join(new NodeBuilder(variables).config())) {
      lines.addAll(new FabricReport(local, node, time).run(stacks));
    } catch (IOException e) {
      String reason = Text.printable(Text.reason(e).replaceAll("\\R\\s*", " "));
      lines.add(new Line(new Finding("fabric", Finding.Level.PROBLEM, reason)));
    }
  }

  private void print(List<Line> lines) {
    TextTable table = new TextTable("CHECK", "RESULT", "DETAIL");
    for (Line line : lines) {
      Finding found = line.finding();
      if (json.enabled) {
        new Json()
            .put("check", found.subject())
            .put("result", word(found.level()))
            .put("detail", found.text())
            .putAll(line.figures())
            .print();
      } else {
        table.add(found.subject(), word(found.level()), found.text());
      }
    }
    if (!json.enabled) {
      table.print();
    }
  }
}
