package io.weft.bench;

import static io.weft.bench.Row.Bound.AT_LEAST;
import static io.weft.bench.Row.Bound.AT_MOST;

import io.weft.bench.Row.Bound;
import io.weft.bench.Row.Probe;
import io.weft.bench.Row.Target;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The rows of MPI: the loops of {@link MpiLoops} beside Open MPI in C, and MPJ Express. */
final class MpiRows {
  private static final int ROUNDS = 3;
  private static final String WEFT = "Weft";
  private static final String ARRAYS = "Weft on arrays";
  private static final String OPEN_MPI = "Open MPI";
  private static final String MPJ = "MPJ Express";

  /** One loop. A stream's figure is its rate, and any other's the time of a step. */
  record Work(String name, String description, double limit) {
    boolean isRate() {
      return name.startsWith("stream");
    }

    double figure(double micros) {
      return isRate() ? (1 << 20) / micros / 1e3 : micros;
    }

    Target target(String prefix, String own, String peer, double ratio) {
      Bound bound = isRate() ? AT_LEAST : AT_MOST;
      return new Target(
          prefix + description, isRate() ? "GB/s" : "µs", series(own), series(peer), bound, ratio);
    }

    String series(String contender) {
      return contender + Samples.PART + name;
    }
  }

  /** A job: its link is {@code shm} or {@code tcp}. */
  record Job(String link, int ranks, List<Work> works) {}

  private MpiRows() {}

  static List<Row> rows() {
    return List.of(pair("shm", 1), pair("tcp", 1.1), crowd());
  }

  private static List<Work> works(double latency, double stream, double allreduce) {
    return List.of(
        new Work("pingpong-8", "8 B, one way", latency),
        new Work("stream-1m", "1 MiB sends", stream),
        new Work("allreduce-8", "allreduce of 8 B", allreduce),
        new Work("allreduce-1m", "allreduce of 1 MiB", allreduce));
  }

  private static Row pair(String link, double latency) {
    Job job = new Job(link, 2, works(latency, 1, 1.2));
    List<Target> targets = new ArrayList<>();
    job.works.forEach(
        work -> targets.add(work.target("`" + link + "`, ", WEFT, OPEN_MPI, work.limit)));
    job.works.forEach(work -> targets.add(work.target("`" + link + "`, arrays, ", ARRAYS, MPJ, 1)));
    List<Probe> probes =
        List.of(
            stage -> figures(job, WEFT, weft(stage, job, "direct")),
            stage -> figures(job, OPEN_MPI, openMpi(stage, job)),
            stage -> figures(job, ARRAYS, weft(stage, job, "array")),
            stage -> figures(job, MPJ, mpj(stage, job)));
    return new Row("mpi-" + link, ROUNDS, probes, targets);
  }

  private static Row crowd() {
    Job job = new Job("shm", 8, works(2, 0.5, 2));
    return new Row(
        "mpi-crowd",
        ROUNDS,
        List.of(
            stage -> figures(job, WEFT, weft(stage, job, "direct")),
            stage -> figures(job, OPEN_MPI, openMpi(stage, job))),
        job.works.stream()
            .map(work -> work.target("8 ranks, ", WEFT, OPEN_MPI, work.limit))
            .toList());
  }

  static Map<String, Double> figures(Job job, String contender, String output) throws IOException {
    Map<String, Double> figures = new HashMap<>();
    for (Work work : job.works) {
      String line =
          output
              .lines()
              .filter(each -> each.startsWith(work.name + " "))
              .findFirst()
              .orElseThrow(
                  () -> new IOException(contender + " did not do " + work.name + "\n" + output));
      figures.put(
          work.series(contender),
          work.figure(Double.parseDouble(line.substring(work.name.length()))));
    }
    return figures;
  }

  static List<String> withLoops(
      BenchEnvironment stage, Job job, double warmUp, List<String> start) {
    List<String> command = new ArrayList<>(start);
    command.addAll(stage.quick() ? List.of("0", "0") : List.of(Double.toString(warmUp), "0.3"));
    job.works.forEach(work -> command.add(work.name));
    return command;
  }

  private static String run(BenchEnvironment stage, List<String> command)
      throws IOException, InterruptedException {
    try (ChildProcess child = stage.start(command)) {
      return child.finish();
    }
  }

  /**
   * Returns the jar or folder of the benchmarks alone, so that each contender brings its own MPI.
   */
  private static String loops() {
    return System.getProperty("java.class.path").split(File.pathSeparator, 2)[0];
  }

  private static String weft(BenchEnvironment stage, Job job, String buffers)
      throws IOException, InterruptedException {
    List<String> start =
        List.of(
            stage.weft(),
            "mpirun",
            "-n",
            "" + job.ranks,
            "--assembly",
            job.link,
            "-cp",
            loops(),
            MpiLoops.class.getName(),
            buffers);
    // Every JVM compiles for itself, on the same two cores.
    return run(stage, withLoops(stage, job, 4 + 3.0 * job.ranks, start));
  }

  /** Returns the loops in C, compiled for Open MPI. */
  static Path nativeLoops(BenchEnvironment stage) throws IOException, InterruptedException {
    Path program = stage.file("mpi-loops");
    if (!Files.exists(program)) {
      Path source =
          Path.of(stage.weft()).resolveSibling("integration-tests/src/main/c/mpi-loops.c");
      run(stage, List.of("mpicc.openmpi", "-O2", "-o", program.toString(), source.toString()));
    }
    return program;
  }

  private static String openMpi(BenchEnvironment stage, Job job)
      throws IOException, InterruptedException {
    Path program = nativeLoops(stage);
    List<String> start =
        new ArrayList<>(List.of("mpirun.openmpi", "--allow-run-as-root", "-n", "" + job.ranks));
    // With two slots it knows when it is oversubscribed, and then yields.
    start.addAll(
        List.of("--host", "localhost:2", "--oversubscribe", "--cpu-set", stage.bothCores()));
    start.addAll(
        List.of(
            "--mca",
            "pml",
            "ob1",
            "--mca",
            "btl",
            job.link.equals("shm") ? "self,vader" : "self,tcp"));
    start.addAll(
        List.of(
            "--mca",
            "btl_tcp_if_include",
            "lo",
            "--mca",
            "oob_tcp_if_include",
            "lo",
            program.toString()));
    return run(stage, withLoops(stage, job, 0.2, start));
  }

  private static String mpj(BenchEnvironment stage, Job job)
      throws IOException, InterruptedException {
    List<String> arguments = withLoops(stage, job, 2, List.of("array"));
    return job.link.equals("shm")
        ? run(stage, MpjExpress.onThreads(loops(), MpiLoops.class, arguments))
        : MpjExpress.runOnSockets(stage, loops(), MpiLoops.class, arguments);
  }
}
