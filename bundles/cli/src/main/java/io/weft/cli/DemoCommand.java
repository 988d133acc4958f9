package io.weft.cli;

import io.weft.ConfigException;
import io.weft.cli.demo.Demo;
import io.weft.cli.demo.SitesDemo;
import io.weft.cli.shell.Terminal;
import io.weft.cli.shell.TextTable;
import io.weft.cli.shell.Units;
import io.weft.internal.text.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description = {
      "Send a file between processes of this machine, over five stacks.",
      "It makes a grid of its own on loopback, ignores the WEFT_ variables, and leaves nothing"
          + " behind."
    },
    footer = {"  weft demo", "  weft demo results.csv", "  weft demo --sites"})
final class DemoCommand extends Subcommand {
  @Parameters(
      paramLabel = "FILE",
      arity = "0..1",
      description = "The file to send. Default: 32 MiB, half of them compressible.")
  @Nullable Path file;

  @Option(
      names = "--sites",
      description =
          "Send it across two NATs instead, made of network namespaces, and run a native program across them. Needs Linux.")
  boolean sites;

  @Mixin JsonOption json = new JsonOption();

  @Override
  int run() throws IOException {
    if (file != null && !(Files.isRegularFile(file) && Files.isReadable(file))) {
      String why = Files.exists(file) ? "not a file that can be read" : "no such file";
      throw new ConfigException(file + ": " + why + "; with no FILE the demo makes one");
    }
    return sites ? sendAcrossSites() : compareStacks();
  }

  private int sendAcrossSites() throws IOException {
    SitesDemo.Outcome outcome = SitesDemo.run(file);
    if (json.enabled) {
      new Json()
          .put("assembly", outcome.assembly())
          .put("ok", true)
          .put("connect_ms", outcome.connectTime().toNanos() / 1e6)
          .put("relayed_bytes", outcome.relayedBytes())
          .put("sha256", outcome.checksum())
          .put("native_program", outcome.ranNativeProgram())
          .print();
    } else {
      Terminal.note("");
      TextTable table = new TextTable("ASSEMBLY", "CONNECT", "FILE", "RELAYED", "CHECKSUM");
      table.add(
          outcome.assembly(),
          Units.time(outcome.connectTime()),
          Units.time(outcome.fileTime()),
          Units.size((double) outcome.relayedBytes()),
          outcome.checksum().substring(0, 16) + " ok");
      table.print();
    }
    return DONE;
  }

  private int compareStacks() throws IOException {
    List<Demo.Row> rows = Demo.run(file);
    if (json.enabled) {
      rows.forEach(row -> toJson(row).print());
    } else {
      Terminal.note("");
      toTable(rows).print();
    }
    return rows.stream().allMatch(Demo.Intact.class::isInstance) ? DONE : FAILED;
  }

  private static Json toJson(Demo.Row row) {
    Json json = new Json().put("assembly", row.assembly()).put("ok", row instanceof Demo.Intact);
    return switch (row) {
      case Demo.Failed failed -> json.put("error", failed.reason());
      case Demo.Intact intact ->
          json.put("latency_us", intact.latencyNanos() / 1e3)
              .put("throughput_mb_s", intact.bytesPerSecond() / 1e6)
              .put("sha256", intact.checksum());
    };
  }

  private static TextTable toTable(List<Demo.Row> rows) {
    TextTable table = new TextTable("ASSEMBLY", "LATENCY", "THROUGHPUT", "FILE", "CHECKSUM");
    for (Demo.Row row : rows) {
      switch (row) {
        case Demo.Failed failed -> table.add(failed.assembly(), "-", "-", "-", "FAILED");
        case Demo.Intact intact ->
            table.add(
                intact.assembly(),
                Units.time(intact.latencyNanos()),
                Units.rate(intact.bytesPerSecond()),
                Units.time(intact.fileTime()),
                intact.checksum().substring(0, 16) + " ok");
      }
    }
    return table;
  }
}
