package io.weft.bench;

import io.weft.internal.lifecycle.Resources;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Measures the chosen rows in interleaved rounds, and prints a Markdown table. */
@Command(
    name = "scripts/bench",
    description =
        "Measures Weft against its peers, on two cores, on loopback and in the network lab.",
    footer = "%nThe exit status is 1 if a row could not be measured. A missed target is no error.")
public final class Bench implements Callable<Integer> {
  @Option(names = "--rounds", paramLabel = "N", description = "Samples of each (default: 5).")
  private int rounds = 5;

  @Option(names = "--quick", description = "One tiny round, only to see that each row runs.")
  private boolean quick;

  @Option(
      names = "--pause",
      paramLabel = "SECONDS",
      description = "How long the agent sleeps in its rows (default: 300, or 1 with --quick).")
  private @Nullable Integer pause;

  @Option(names = "--help", usageHelp = true, description = "Shows this help.")
  boolean help;

  @Parameters(
      paramLabel = "ROW",
      completionCandidates = Rows.Names.class,
      description = "Any of ${COMPLETION-CANDIDATES} (default: all).")
  private List<String> names = new ArrayList<>();

  private Bench() {}

  /** Runs in the checkout that the system property {@code weft.checkout} names. */
  public static void main(String[] args) {
    System.exit(new CommandLine(new Bench()).execute(args));
  }

  @Override
  public Integer call() throws IOException, InterruptedException {
    List<Row> rows;
    try {
      rows = Rows.choose(names);
      if (rounds < 1) {
        throw new IllegalArgumentException("--rounds must be at least 1, not " + rounds);
      }
      CpuInfo.cores();
    } catch (IllegalArgumentException | IllegalStateException e) {
      System.err.println("scripts/bench: " + e.getMessage());
      return 2;
    }
    ResultTable report = new ResultTable(quick);
    boolean failed = false;
    try (BenchEnvironment stage =
        new BenchEnvironment(
            Path.of(System.getProperty("weft.checkout", ".")),
            quick,
            Duration.ofSeconds(pause != null ? pause : quick ? 1 : 300))) {
      Runtime.getRuntime().addShutdownHook(new Thread(() -> Resources.closeQuietly(stage)));
      for (Row row : rows) {
        try {
          report.add(row, measure(row, stage));
        } catch (IOException e) {
          System.err.println(row.name() + " failed: " + e.getMessage());
          report.addFailure(row);
          failed = true;
        } finally {
          row.probes().forEach(Row.Probe::finish);
        }
      }
    }
    System.out.print(report.markdown(CpuInfo.describe()));
    return failed ? 1 : 0;
  }

  private Samples measure(Row row, BenchEnvironment stage)
      throws IOException, InterruptedException {
    Samples samples = new Samples();
    List<Row.Probe> probes = new ArrayList<>(row.probes());
    int count = quick ? 1 : Math.min(rounds, row.maxRounds());
    for (int round = 1; round <= count; round++) {
      for (Row.Probe probe : probes) {
        samples.add(probe.run(stage));
      }
      System.err.printf("%s %d/%d: %s%n", row.name(), round, count, samples.latest());
      // No contender always runs first.
      Collections.rotate(probes, 1);
    }
    return samples;
  }
}
