package io.weft.bench;

import static io.weft.bench.Row.Bound.AT_LEAST;
import static io.weft.bench.Row.Bound.AT_MOST;

import io.weft.bench.Row.Target;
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
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;

/**
 * {@code weft exec} between two agents, against ssh with its defaults, from a host behind a NAT to
 * an open one. Each figure times a whole process.
 */
final class ExecRows {
  private static final String WEFT = "Weft";
  private static final String SSH = "ssh";
  private static final String PUSH = Samples.PART + "push";
  private static final String PULL = Samples.PART + "pull";
  private static final int SSH_PORT = 22;
  private static final int COMMANDS = 15;
  private static final Duration COPY_LIMIT = Duration.ofMinutes(10);

  /** A way to run commands on the far host. */
  private record RemoteShell(
      BenchEnvironment stage,
      LabHost near,
      LabHost far,
      Map<String, String> variables,
      List<String> program,
      String host) {
    long nanosOf(List<String> command) throws IOException, InterruptedException {
      long start = System.nanoTime();
      stage.startIn(near, variables, command).finish(COPY_LIMIT);
      return System.nanoTime() - start;
    }
  }

  private interface Work {
    Map<String, Double> measure(String series, RemoteShell shell)
        throws IOException, InterruptedException;
  }

  private ExecRows() {}

  static List<Row> rows() {
    String command = "`weft exec NODE true`, ";
    return List.of(
        row(
            "exec",
            5,
            false,
            ExecRows::command,
            List.of(new Target(command + "no delay", "ms", WEFT, SSH, AT_MOST, 1))),
        row(
            "exec-far",
            3,
            true,
            ExecRows::command,
            List.of(new Target(command + "50 ms apart", "ms", WEFT, SSH, AT_MOST, 0.5))),
        row(
            "rsync",
            3,
            false,
            (series, shell) -> copies(series, shell, /* warmUp= */ true),
            copyTargets("no delay", 1)),
        row(
            "rsync-far",
            1,
            true,
            (series, shell) -> copies(series, shell, /* warmUp= */ false),
            copyTargets("50 ms apart, 256 KiB window", 5)));
  }

  private static List<Target> copyTargets(String path, double ratio) {
    String work = "rsync over `weft exec`, 500 MB ";
    return List.of(
        new Target(work + "pushed, " + path, "MB/s", WEFT + PUSH, SSH + PUSH, AT_LEAST, ratio),
        new Target(work + "pulled, " + path, "MB/s", WEFT + PULL, SSH + PULL, AT_LEAST, ratio));
  }

  private static Row row(
      String name, int rounds, boolean delayed, Work work, List<Target> targets) {
    return new Row(
        name,
        rounds,
        List.of(
            stage ->
                onPath(
                    stage,
                    delayed,
                    (lab, near, far) -> work.measure(WEFT, weft(stage, lab, near, far))),
            stage ->
                onPath(stage, delayed, (_, near, far) -> work.measure(SSH, ssh(stage, near, far)))),
        targets);
  }

  private static <T> T onPath(
      BenchEnvironment stage, boolean delayed, LongPath.Measurement<T> measurement)
      throws IOException, InterruptedException {
    if (delayed) {
      return LongPath.NARROW.measure(stage, measurement);
    }
    try (Lab lab = stage.openLab(Duration.ZERO)) {
      LabHost near = lab.site("west", SiteKind.NAT).host("near");
      return measurement.take(lab, near, lab.site("east", SiteKind.OPEN).host("far"));
    }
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
    return new RemoteShell(stage, near, far, west, List.of(stage.weft(), "exec"), "far.east");
  }

  private static RemoteShell ssh(BenchEnvironment stage, LabHost near, LabHost far)
      throws IOException {
    far.shell("taskset -cp $1 $2", stage.bothCores(), "" + far.startSshd(SSH_PORT).pid());
    return new RemoteShell(stage, near, far, Map.of(), List.of("ssh"), far.address());
  }

  /** Returns the median ms of a command that does nothing. */
  private static Map<String, Double> command(String series, RemoteShell shell)
      throws IOException, InterruptedException {
    List<String> command = new ArrayList<>(shell.program);
    command.addAll(List.of(shell.host, "true"));
    double[] millis = new double[shell.stage.quick() ? 3 : COMMANDS];
    for (int i = 0; i < millis.length; i++) {
      millis[i] = (double) shell.nanosOf(command) / 1e6;
    }
    return Map.of(series, Samples.median(millis));
  }

  /**
   * Returns the MB/s of a push and of a pull.
   *
   * @param warmUp whether an unmeasured push and pull come first, for the agents' JIT compilers
   */
  private static Map<String, Double> copies(String series, RemoteShell shell, boolean warmUp)
      throws IOException, InterruptedException {
    Path source = randomFile(shell.near.home().resolve("source"), shell.stage.quick() ? 4 : 500);
    Path pushed = shell.far.home().resolve("pushed");
    Path pulled = shell.near.home().resolve("pulled");
    String remote = shell.host + ":" + pushed;
    Map<String, Double> rates = new HashMap<>();
    for (int pass = warmUp ? 0 : 1; pass < 2; pass++) {
      rates.put(series + PUSH, rsync(shell, source.toString(), remote, Files.size(source)));
      rates.put(series + PULL, rsync(shell, remote, pulled.toString(), Files.size(source)));
      if (Files.mismatch(source, pulled) >= 0) {
        throw new IOException("the copy differs from its source");
      }
      Files.delete(pushed);
      Files.delete(pulled);
    }
    return rates;
  }

  private static double rsync(RemoteShell shell, String from, String to, long bytes)
      throws IOException, InterruptedException {
    String program = String.join(" ", shell.program.stream().map(Text::shellWord).toList());
    return 1e3 * (double) bytes / (double) shell.nanosOf(List.of("rsync", "-e", program, from, to));
  }

  private static Path randomFile(Path file, int megabytes) throws IOException {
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
