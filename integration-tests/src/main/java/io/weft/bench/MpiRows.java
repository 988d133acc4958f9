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
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The rows of MPI: the loops of {@link MpiLoops} beside Open MPI in C, and MPJ Express. */
final class MpiRows {
  private static final int ROUNDS = 9;
  private static final double SECONDS_PER_WORK = 0.15;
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
    return List.of(
        againstOpenMpi("mpi-shm", "`shm`, ", new Job("shm", 2, withHalo(works(1, 1, 1, 1.2), 1))),
        againstOpenMpi(
            "mpi-tcp", "`tcp`, ", new Job("tcp", 2, withHalo(works(1.1, 1, 1.2, 1.2), 1.2))),
        againstOpenMpi("mpi-crowd", "8 ranks, ", new Job("shm", 8, works(2, 0.5, 2, 2))),
        againstMpj("shm"),
        againstMpj("tcp"),
        MpiScaleRow.row());
  }

  private static List<Work> works(double latency, double stream, double sum, double longSum) {
    return List.of(
        new Work("pingpong-8", "8 B, one way", latency),
        new Work("stream-1m", "1 MiB sends", stream),
        new Work("allreduce-8", "allreduce of 8 B", sum),
        new Work("allreduce-1m", "allreduce of 1 MiB", longSum));
  }

  private static List<Work> withHalo(List<Work> others, double limit) {
    List<Work> works = new ArrayList<>(others);
    works.add(new Work("halo-8", "halo exchange, 12 buffers of 8 B", limit));
    works.add(new Work("halo-1k", "halo exchange, 12 buffers of 1 KiB", limit));
    return works;
  }

  private static Row againstOpenMpi(String name, String prefix, Job job) {
    List<Target> targets = new ArrayList<>();
    job.works.forEach(work -> targets.add(work.target(prefix, WEFT, OPEN_MPI, work.limit)));
    job.works.forEach(
        work -> targets.add(work.target(prefix + "arrays, ", ARRAYS, OPEN_MPI, work.limit)));
    return new Row(
        name,
        ROUNDS,
        List.of(new WeftJob(job), stage -> figures(job, OPEN_MPI, openMpi(stage, job))),
        targets);
  }

  private static Row againstMpj(String link) {
    Job job = new Job(link, 2, works(1, 1, 1, 1));
    return new Row(
        "mpj-" + link,
        3,
        List.of(new WeftJob(job), stage -> figures(job, MPJ, mpj(stage, job))),
        job.works.stream()
            .map(work -> work.target("`" + link + "`, arrays, ", ARRAYS, MPJ, work.limit))
            .toList());
  }

  /** One job for all rounds, which sleeps between them. */
  private static final class WeftJob implements Probe {
    private final Job job;
    private @Nullable ChildProcess launcher;
    private int linesRead;

    WeftJob(Job job) {
      this.job = job;
    }

    @Override
    public Map<String, Double> run(BenchEnvironment stage)
        throws IOException, InterruptedException {
      double seconds = 2 * job.works.size() * SECONDS_PER_WORK;
      if (launcher == null) {
        // Every JVM compiles for itself, on the same two cores.
        double warmUp = 2.5 * job.ranks;
        List<String> start = mpirun(stage, job.ranks, job.link, MpiLoops.class);
        start.add("both");
        launcher = stage.start(withLoops(stage, job, warmUp, start));
        seconds += warmUp;
      } else {
        launcher.prompt();
      }
      // Looking for the output would take a core from a rank.
      Thread.sleep(Duration.ofMillis(stage.quick() ? 0 : (long) (seconds * 1000)));
      Map<String, Double> figures = new HashMap<>();
      for (String contender : List.of(WEFT, ARRAYS)) {
        List<String> lines = new ArrayList<>();
        for (Work work : job.works) {
          lines.add(launcher.line(linesRead++, "do " + work.name));
        }
        figures.putAll(figures(job, contender, String.join("\n", lines)));
      }
      return figures;
    }

    @Override
    public void finish() {
      if (launcher != null) {
        launcher.close();
      }
      launcher = null;
      linesRead = 0;
    }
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
    command.addAll(stage.quick() ? List.of("0", "0") : List.of("" + warmUp, "" + SECONDS_PER_WORK));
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

  /** Returns the start of a command that runs one of the benchmarks' classes as a job. */
  static List<String> mpirun(BenchEnvironment stage, int ranks, String link, Class<?> main) {
    return new ArrayList<>(
        List.of(
            stage.weft(),
            "mpirun",
            "-n",
            "" + ranks,
            "--assembly",
            link,
            "-cp",
            loops(),
            main.getName()));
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
    List<String> arguments = withLoops(stage, job, 2, List.of("arrays"));
    return job.link.equals("shm")
        ? run(stage, MpjExpress.onThreads(loops(), MpiLoops.class, arguments))
        : MpjExpress.runOnSockets(stage, loops(), MpiLoops.class, arguments);
  }
}
