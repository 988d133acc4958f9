package io.weft.bench;

import static io.weft.bench.CpuSampler.CPU;
import static io.weft.bench.Row.Bound.AT_LEAST;
import static io.weft.bench.Row.Bound.AT_MOST;

import io.weft.bench.Row.Bound;
import io.weft.bench.Row.Probe;
import io.weft.bench.Row.Target;
import io.weft.internal.lifecycle.Resources;
import io.weft.lab.LabProcess;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The rows of MPI: the loops of {@link MpiLoops} beside Open MPI in C, and MPJ Express. */
final class MpiRows {
  private static final int ROUNDS = 9;
  private static final double SECONDS_PER_WORK = 0.15;
  private static final int TURNS = 3;
  private static final double SECONDS_PER_TURN = 0.025;
  private static final int BULK_BYTES = 1 << 20;
  private static final String WEFT = "Weft";
  private static final String ARRAYS = "Weft on arrays";
  private static final String OPEN_MPI = "Open MPI";
  private static final String MPJ = "MPJ Express";

  /** One loop. A stream's figure is its rate, and any other's the time of a step. */
  record Work(String name, String description, double limit) {
    boolean isRate() {
      return name.startsWith("stream");
    }

    boolean isBulk() {
      return name.endsWith("-1m");
    }

    double figure(double micros) {
      return isRate() ? BULK_BYTES / micros / 1e3 : micros;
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
    for (String own : List.of(WEFT, ARRAYS)) {
      String start = own.equals(WEFT) ? prefix : prefix + "arrays, ";
      for (Work work : job.works) {
        targets.add(work.target(start, own, beside(own), work.limit));
        if (work.isBulk()) {
          String mine = work.series(own) + CPU;
          String peer = work.series(beside(own)) + CPU;
          targets.add(new Target("the same, CPU of all ranks", "ns/B", mine, peer, AT_MOST, 1.5));
        }
      }
    }
    return new Row(name, ROUNDS, List.of(new PairedJobs(job)), targets);
  }

  /** Names the turns of Open MPI that are next to those of a contender. */
  private static String beside(String own) {
    return OPEN_MPI + Samples.PART + own;
  }

  private static Row againstMpj(String link) {
    Job job = new Job(link, 2, works(1, 1, 1, 1));
    Probe weft =
        stage -> {
          List<String> start = mpirun(stage, job.ranks, link, MpiLoops.class);
          return figures(job, ARRAYS, run(stage, withLoops(stage, job, warmUp(job), start)));
        };
    return new Row(
        "mpj-" + link,
        3,
        List.of(weft, stage -> figures(job, MPJ, mpj(stage, job))),
        job.works.stream()
            .map(work -> work.target("`" + link + "`, arrays, ", ARRAYS, MPJ, work.limit))
            .toList());
  }

  /** Every JVM compiles for itself, on the same two cores. */
  private static double warmUp(Job job) {
    return 4 + 2 * job.ranks;
  }

  /** One turn's time for a step, and its CPU time for each byte if the work is bulk. */
  private record Turn(double micros, double cpuNanosPerByte) {
    static Turn take(LabProcess job, Work work, int number) throws IOException {
      CpuTime cpu = CpuTime.start(work.isBulk() ? List.of(job.pid()) : List.of());
      long start = System.nanoTime();
      String[] words = job.ask("" + number).split(" ", -1);
      long nanos = System.nanoTime() - start;
      if (!words[0].equals(work.name)) {
        throw new IOException("asked for " + work.name + " and got " + words[0]);
      }
      double micros = Double.parseDouble(words[1]);
      double busyCores = (double) cpu.nanos() / nanos;
      return new Turn(micros, busyCores * micros * 1e3 / BULK_BYTES);
    }

    Map<String, Double> figures(Work work, String contender) {
      String series = work.series(contender);
      return Map.of(series, work.figure(micros), series + CPU, cpuNanosPerByte);
    }
  }

  private record Pair(Turn weft, Turn openMpi) {
    double ratio() {
      return weft.micros / openMpi.micros;
    }
  }

  /**
   * A job of Weft and one of Open MPI for all rounds. They take short turns, so that both meet the
   * same placement of the cores. A round reports the pair of turns that has the median ratio.
   */
  private static final class PairedJobs implements Probe {
    private final Job job;
    private final List<LabProcess> launchers = new ArrayList<>();

    PairedJobs(Job job) {
      this.job = job;
    }

    @Override
    public Map<String, Double> run(BenchEnvironment stage)
        throws IOException, InterruptedException {
      if (launchers.isEmpty()) {
        launch(stage, warmUp(job), mpirun(stage, job.ranks, job.link, MpiLoops.class));
        launch(stage, 0.2, openMpi(stage, job));
      }
      Map<String, Double> figures = new HashMap<>();
      for (int index = 0; index < job.works.size(); index++) {
        Work work = job.works.get(index);
        List<Pair> direct = new ArrayList<>();
        List<Pair> arrays = new ArrayList<>();
        for (int turn = 0; turn < (stage.quick() ? 1 : TURNS); turn++) {
          Turn before = Turn.take(launchers.getFirst(), work, index);
          Turn peer = Turn.take(launchers.getLast(), work, index);
          Turn after = Turn.take(launchers.getFirst(), work, job.works.size() + index);
          direct.add(new Pair(before, peer));
          arrays.add(new Pair(after, peer));
        }
        figures.putAll(median(work, WEFT, direct));
        figures.putAll(median(work, ARRAYS, arrays));
      }
      return figures;
    }

    private void launch(BenchEnvironment stage, double warmUp, List<String> start)
        throws IOException {
      start.addAll(arguments(stage, job, "turns", warmUp, SECONDS_PER_TURN));
      launchers.add(stage.talkTo(null, Map.of(), start));
      launchers.getLast().readLine();
    }

    private static Map<String, Double> median(Work work, String own, List<Pair> pairs) {
      pairs.sort(Comparator.comparingDouble(Pair::ratio));
      Pair median = pairs.get(pairs.size() / 2);
      Map<String, Double> figures = new HashMap<>(median.weft.figures(work, own));
      figures.putAll(median.openMpi.figures(work, beside(own)));
      return figures;
    }

    /** A job that ends by itself removes its files. */
    @Override
    public void finish() {
      for (LabProcess launcher : launchers) {
        Resources.closeQuietly(launcher::finish);
        launcher.close();
      }
      launchers.clear();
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
      figures.put(work.series(contender), work.figure(Double.parseDouble(line.split(" ", -1)[1])));
    }
    return figures;
  }

  /** Returns a command that times each work once. */
  static List<String> withLoops(
      BenchEnvironment stage, Job job, double warmUp, List<String> start) {
    List<String> command = new ArrayList<>(start);
    command.addAll(arguments(stage, job, "once", warmUp, SECONDS_PER_WORK));
    return command;
  }

  private static List<String> arguments(
      BenchEnvironment stage, Job job, String mode, double warmUp, double seconds) {
    List<String> arguments = new ArrayList<>(List.of(mode));
    arguments.addAll(stage.quick() ? List.of("0", "0") : List.of("" + warmUp, "" + seconds));
    job.works.forEach(work -> arguments.add(work.name));
    return arguments;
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

  private static List<String> openMpi(BenchEnvironment stage, Job job)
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
    return start;
  }

  private static String mpj(BenchEnvironment stage, Job job)
      throws IOException, InterruptedException {
    List<String> arguments = withLoops(stage, job, 2, List.of());
    return job.link.equals("shm")
        ? run(stage, MpjExpress.onThreads(loops(), MpiLoops.class, arguments))
        : MpjExpress.runOnSockets(stage, loops(), MpiLoops.class, arguments);
  }
}
