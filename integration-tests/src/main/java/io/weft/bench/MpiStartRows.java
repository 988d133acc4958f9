package io.weft.bench;

import static io.weft.bench.Row.Bound.AT_MOST;

import io.weft.bench.Row.Target;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The start of an MPI job of two ranks, beside Open MPI's. Both launchers have their defaults. */
final class MpiStartRows {
  private static final int ROUNDS = Integer.MAX_VALUE;
  private static final String WEFT = "Weft";
  private static final String OPEN_MPI = "Open MPI";
  private static final String ROUND_TRIPS = "1000";

  /** Gives the command that runs the job. */
  private interface Launcher {
    List<String> command(BenchEnvironment stage) throws IOException, InterruptedException;
  }

  private interface Measure {
    double millis(BenchEnvironment stage, Launcher launcher)
        throws IOException, InterruptedException;
  }

  private MpiStartRows() {}

  static List<Row> rows() {
    return List.of(
        row("mpi-empty", "an empty job, whole command", 2.5, MpiStartRows::wholeCommand),
        row("mpi-first", "the first 1,000 round trips of a job", 20, MpiStartRows::firstTrips));
  }

  private static Row row(String name, String work, double limit, Measure measure) {
    return new Row(
        name,
        ROUNDS,
        List.of(
            stage -> Map.of(WEFT, measure.millis(stage, MpiStartRows::weft)),
            stage -> Map.of(OPEN_MPI, measure.millis(stage, MpiStartRows::openMpi))),
        List.of(new Target(work, "ms", WEFT, OPEN_MPI, AT_MOST, limit)));
  }

  private static double wholeCommand(BenchEnvironment stage, Launcher launcher)
      throws IOException, InterruptedException {
    List<String> command = launcher.command(stage);
    long start = System.nanoTime();
    run(stage, command);
    return (System.nanoTime() - start) / 1e6;
  }

  private static double firstTrips(BenchEnvironment stage, Launcher launcher)
      throws IOException, InterruptedException {
    List<String> command = new ArrayList<>(launcher.command(stage));
    command.add(ROUND_TRIPS);
    return Double.parseDouble(run(stage, command));
  }

  /** With no ticket, so that the launcher starts a grid of its own. */
  private static List<String> weft(BenchEnvironment stage) {
    String benchmarks = System.getProperty("java.class.path").split(File.pathSeparator, 2)[0];
    return List.of(
        "env",
        "-u",
        "WEFT_TICKET",
        "XDG_CONFIG_HOME=" + stage.file("no-settings"),
        stage.weft(),
        "mpirun",
        "-n",
        "2",
        "-cp",
        benchmarks,
        MpiStart.class.getName());
  }

  private static List<String> openMpi(BenchEnvironment stage)
      throws IOException, InterruptedException {
    Path program = stage.file("mpi-start");
    if (!Files.exists(program)) {
      Path source =
          Path.of(stage.weft()).resolveSibling("integration-tests/src/main/c/mpi-start.c");
      run(stage, List.of("mpicc.openmpi", "-O2", "-o", program.toString(), source.toString()));
    }
    return List.of(
        "mpirun.openmpi",
        "--allow-run-as-root",
        "--host",
        "localhost:2",
        "-n",
        "2",
        program.toString());
  }

  private static String run(BenchEnvironment stage, List<String> command)
      throws IOException, InterruptedException {
    try (ChildProcess child = stage.start(command)) {
      return child.finish();
    }
  }
}
