package io.weft.cli;

import static io.weft.Finding.Level.NOTE;
import static io.weft.Finding.Level.OK;
import static io.weft.Finding.Level.PROBLEM;

import io.weft.ConnectFailedException;
import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.Engine;
import io.weft.Finding;
import io.weft.Node;
import io.weft.cli.measure.DataCheck;
import io.weft.cli.measure.HostFacts;
import io.weft.cli.measure.PerfClient;
import io.weft.cli.shell.Units;
import io.weft.internal.text.Json;
import io.weft.internal.text.Text;
import io.weft.spi.Descriptor;
import io.weft.spi.Trait;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The lines that {@code weft doctor --fabric} adds: each fabric's trial, and both hosts' facts. */
final class FabricReport {
  /** A line of the report, with the figures that {@code --json} adds to it. */
  record Line(Finding finding, Json figures) {
    Line(Finding finding) {
      this(finding, new Json());
    }
  }

  private static final int WRITE_BYTES = 1 << 20;

  private final Node node;
  private final String peer;
  private final Duration time;
  private final List<Line> lines = new ArrayList<>();

  /** Takes how long each measurement lasts. */
  FabricReport(Node node, String peer, Duration time) {
    this.node = node;
    this.peer = peer;
    this.time = time;
  }

  /** Returns a stack for each fabric driver, unless its own check found no hardware for it. */
  static List<String> stacks(Engine.Inventory inventory, List<Finding> findings) {
    return inventory.components().stream()
        .map(Engine.Installed::descriptor)
        .filter(driver -> driver.has(Trait.FABRIC))
        .filter(
            driver ->
                findings.stream()
                    .anyMatch(
                        found -> found.subject().equals(driver.name()) && found.level() != NOTE))
        .map(FabricReport::onHardware)
        .toList();
  }

  private static String onHardware(Descriptor driver) {
    boolean choice = driver.attributes().stream().anyMatch(given -> given.name().equals("via"));
    return driver.name() + (choice ? ":via=fabric" : "");
  }

  List<Line> run(List<String> stacks) {
    if (stacks.isEmpty()) {
      add("fabric", PROBLEM, "this host has no fabric to try; the drivers' lines above say why");
    }
    stacks.forEach(this::tryStack);
    // By now both ends have loaded the libraries whose versions matter.
    describe("local", HostFacts.local());
    try (Connection connection = node.connect(peer, PerfClient.SERVICE)) {
      describe("peer", new PerfClient(connection).describePeer());
    } catch (IOException e) {
      add("peer", PROBLEM, reason(e));
    }
    return lines;
  }

  private void tryStack(String stack) {
    String subject = "fabric " + stack;
    ConnectOptions options = ConnectOptions.DEFAULTS.withAssembly(stack);
    String progress = "";
    try {
      long checked;
      try (Connection echo = node.connect(peer, Node.PING_SERVICE, options)) {
        checked = DataCheck.run(echo);
      }
      progress = Units.size((double) checked) + " each way arrived intact; ";
      try (Connection connection = node.connect(peer, PerfClient.SERVICE, options)) {
        PerfClient perf = new PerfClient(connection);
        double latency = perf.latencyNanos(time);
        double rate = perf.bytesPerSecond(time, WRITE_BYTES);
        String text =
            "%slatency %s one way, throughput %s"
                .formatted(progress, Units.time(latency), Units.rate(rate));
        lines.add(
            new Line(
                new Finding(subject, OK, text),
                new Json()
                    .put("checked_bytes", checked)
                    .put("latency_us", latency / 1e3)
                    .put("throughput_mb_s", rate / 1e6)));
      }
    } catch (IOException e) {
      add(subject, PROBLEM, progress + reason(e));
    }
  }

  private static String reason(IOException failure) {
    boolean notServed =
        failure instanceof ConnectFailedException refused
            && refused.reason() == ConnectFailedException.Reason.NO_SUCH_SERVICE;
    return Text.reason(failure).replaceAll("\\R\\s*", " ")
        + (notServed ? "; only 'weft node' and 'weft up' answer this" : "");
  }

  private void describe(String end, Map<String, String> facts) {
    facts.forEach((subject, text) -> add(end + " " + subject, NOTE, text));
  }

  private void add(String subject, Finding.Level level, String text) {
    lines.add(new Line(new Finding(subject, level, Text.printable(text))));
  }
}
