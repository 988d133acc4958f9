package io.weft.bench;

import static io.weft.bench.Row.Bound.AT_LEAST;
import static io.weft.bench.Row.Bound.AT_MOST;

import io.weft.bench.Row.Target;
import io.weft.internal.lifecycle.Resources;
import io.weft.internal.text.Text;
import io.weft.lab.Lab;
import io.weft.lab.LabHost;
import io.weft.lab.SiteKind;
import io.weft.sites.LabGrid;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * {@code weft exec} between two agents, against ssh with its defaults, from a host behind a NAT to
 * an open one. Both are set up once, and take turns in each round.
 */
final class ExecRows implements Row.Probe {
  private static final String WEFT = "Weft";
  private static final String SSH = "ssh";
  private static final String PUSH = Samples.PART + "push";
  private static final String PULL = Samples.PART + "pull";
  private static final String CPU = " CPU";
  private static final int SSH_PORT = 22;
  private static final int COMMANDS = 5;
  private static final Pattern PID = Pattern.compile("\"pid\":(\\d+)");

  /** How long ssh copies over the narrow path, where all of the file would take it minutes. */
  private static final Duration SAMPLE_TIME = Duration.ofSeconds(5);

  /** What must have arrived before that time starts, so that login and slow start are over. */
  private static final long SAMPLE_START_BYTES = 2_000_000;

  /** A way to run commands on the far host. */
  private record RemoteShell(
      String series, Map<String, String> variables, List<String> program, String host) {}

  private record Setup(LabHost near, LabHost far, List<RemoteShell> shells, List<Long> pids) {}

  private final boolean delayed;
  private final boolean copies;
  private @Nullable Lab lab;
  private @Nullable Setup setup;

  private ExecRows(boolean delayed, boolean copies) {
    this.delayed = delayed;
    this.copies = copies;
  }

  static List<Row> rows() {
    String command = "`weft exec NODE true`, ";
    List<Target> near = new ArrayList<>(copyTargets("no delay", 1));
    for (String way : List.of(PUSH, PULL)) {
      String work = "the same, CPU of both ends, " + way.substring(1) + "ed";
      near.add(new Target(work, "ns/B", WEFT + way + CPU, SSH + way + CPU, AT_MOST, 1.2));
    }
    return List.of(
        new Row(
            "exec",
            5,
            List.of(new ExecRows(/* delayed= */ false, /* copies= */ false)),
            List.of(new Target(command + "no delay", "ms", WEFT, SSH, AT_MOST, 1))),
        new Row(
            "exec-far",
            3,
            List.of(new ExecRows(/* delayed= */ true, /* copies= */ false)),
            List.of(new Target(command + "50 ms apart", "ms", WEFT, SSH, AT_MOST, 0.5))),
        new Row("rsync", 5, List.of(new ExecRows(/* delayed= */ false, /* copies= */ true)), near),
        new Row(
            "rsync-far",
            1,
            List.of(new ExecRows(/* delayed= */ true, /* copies= */ true)),
            copyTargets("50 ms apart, 256 KiB window", 5)));
  }

  private static List<Target> copyTargets(String path, double ratio) {
    String work = "rsync over `weft exec`, 500 MB ";
    return List.of(
        new Target(work + "pushed, " + path, "MB/s", WEFT + PUSH, SSH + PUSH, AT_LEAST, ratio),
        new Target(work + "pulled, " + path, "MB/s", WEFT + PULL, SSH + PULL, AT_LEAST, ratio));
  }

  @Override
  public Map<String, Double> run(BenchEnvironment stage) throws IOException, InterruptedException {
    if (setup == null) {
      setup = open(stage);
    }
    Map<String, Double> figures = new HashMap<>();
    for (String way : copies ? List.of(PUSH, PULL) : List.of("")) {
      for (RemoteShell shell : setup.shells) {
        figures.putAll(copies ? copy(stage, setup, shell, way) : command(stage, setup, shell));
      }
    }
    Collections.reverse(setup.shells);
    return figures;
  }

  @Override
  public void finish() {
    Resources.closeQuietly(lab);
  }

  private Setup open(BenchEnvironment stage) throws IOException, InterruptedException {
    lab = stage.openLab(delayed ? LongPath.ROUND_TRIP.dividedBy(4) : Duration.ZERO);
    LabHost near = lab.site("west", SiteKind.NAT).host("near");
    LabHost far = lab.site("east", SiteKind.OPEN).host("far");
    if (delayed) {
      near.limitTcpWindow(LongPath.NARROW_WINDOW_BYTES);
      far.limitTcpWindow(LongPath.NARROW_WINDOW_BYTES);
    }
    RemoteShell weft = weft(stage, lab, near, far);
    List<Long> pids = List.of(ProcessHandle.current().pid(), agent(stage, near), agent(stage, far));
    Setup opened = new Setup(near, far, new ArrayList<>(List.of(weft, ssh(stage, far))), pids);
    if (copies) {
      Path source = randomFile(near.home().resolve("source"), stage.quick() ? 4 : 500);
      Files.createLink(far.home().resolve("source"), source);
      far.shell("sync");
    }
    if (copies && !delayed) {
      // For the agents' JIT compilers.
      copy(stage, opened, weft, PUSH);
      copy(stage, opened, weft, PULL);
    }
    return opened;
  }

  private static RemoteShell weft(BenchEnvironment stage, Lab lab, LabHost near, LabHost far)
      throws IOException, InterruptedException {
    LabGrid grid = new LabGrid(lab);
    // The shell is the one that sshd starts for root.
    Map<String, String> east =
        Map.of(
            "WEFT_TICKET",
            grid.ticketOf("alice", "east"),
            "WEFT_NAME",
            "far",
            "SHELL",
            "/bin/bash");
    Map<String, String> west = Map.of("WEFT_TICKET", grid.ticketOf("alice", "west"));
    stage.startIn(far, east, List.of(stage.weft(), "up", "--exec")).finish();
    stage.startIn(near, west, List.of(stage.weft(), "up")).finish();
    stage.startIn(near, west, List.of(stage.weft(), "exec", "far.east", "true")).finish();
    return new RemoteShell(WEFT, west, List.of(stage.weft(), "exec"), "far.east");
  }

  /** Returns the process ID of a host's agent, which is no child of this process. */
  private static long agent(BenchEnvironment stage, LabHost host)
      throws IOException, InterruptedException {
    ChildProcess status = stage.startIn(host, Map.of(), List.of(stage.weft(), "status", "--json"));
    Matcher pid = PID.matcher(status.finish());
    if (!pid.find()) {
      throw status.failure("names no process");
    }
    return Long.parseLong(pid.group(1));
  }

  private static RemoteShell ssh(BenchEnvironment stage, LabHost far) throws IOException {
    far.shell("taskset -cp $1 $2", stage.bothCores(), "" + far.startSshd(SSH_PORT).pid());
    return new RemoteShell(SSH, Map.of(), List.of("ssh"), far.address());
  }

  /** Returns the median ms of a command that does nothing. */
  private static Map<String, Double> command(BenchEnvironment stage, Setup setup, RemoteShell shell)
      throws IOException, InterruptedException {
    List<String> command = new ArrayList<>(shell.program);
    command.addAll(List.of(shell.host, "true"));
    double[] millis = new double[COMMANDS];
    for (int i = 0; i < millis.length; i++) {
      long start = System.nanoTime();
      stage.startIn(setup.near, shell.variables, command).finish();
      millis[i] = (System.nanoTime() - start) / 1e6;
    }
    return Map.of(shell.series, Samples.median(millis));
  }

  /** Returns the MB/s and the CPU time per byte of one rsync. */
  private Map<String, Double> copy(
      BenchEnvironment stage, Setup setup, RemoteShell shell, String way)
      throws IOException, InterruptedException {
    boolean push = way.equals(PUSH);
    Path source = (push ? setup.near : setup.far).home().resolve("source");
    Path folder = Files.createTempDirectory((push ? setup.far : setup.near).home(), "copy");
    String remote = shell.host + ":";
    String program = String.join(" ", shell.program.stream().map(Text::shellWord).toList());
    List<String> command =
        List.of(
            "rsync", "-e", program, (push ? "" : remote) + source, (push ? remote : "") + folder);
    String series = shell.series + way;
    CpuTime cpu = CpuTime.start(setup.pids);
    long start = System.nanoTime();
    try (ChildProcess rsync = stage.startIn(setup.near, shell.variables, command)) {
      if (delayed && shell.series.equals(SSH) && !stage.quick()) {
        return Map.of(series, steadyRate(rsync, folder));
      }
      rsync.finish();
    }
    double bytes = (double) Files.size(source);
    Map<String, Double> figures =
        Map.of(
            series, 1e3 * bytes / (System.nanoTime() - start), series + CPU, cpu.nanos() / bytes);
    Path copy = folder.resolve("source");
    if (Files.mismatch(source, copy) >= 0) {
      throw new IOException("the copy differs from its source");
    }
    Files.delete(copy);
    return figures;
  }

  /** Returns the MB/s at which a running copy fills its folder. */
  private static double steadyRate(ChildProcess rsync, Path folder)
      throws IOException, InterruptedException {
    rsync.await("start to copy", () -> bytesIn(folder) >= SAMPLE_START_BYTES);
    long first = bytesIn(folder);
    long start = System.nanoTime();
    rsync.await("go on copying", () -> System.nanoTime() - start > SAMPLE_TIME.toNanos());
    return 1e3 * (double) (bytesIn(folder) - first) / (System.nanoTime() - start);
  }

  private static long bytesIn(Path folder) throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      return files.mapToLong(file -> file.toFile().length()).sum();
    }
  }

  static Path randomFile(Path file, int megabytes) throws IOException {
    SplittableRandom random = new SplittableRandom(1);
    byte[] block = new byte[1_000_000];
    try (OutputStream out = Files.newOutputStream(file)) {
      for (int i = 0; i < megabytes; i++) {
        random.nextBytes(block);
        out.write(block);
      }
    }
    return file;
  }
}
