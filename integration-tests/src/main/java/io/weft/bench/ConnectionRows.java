package io.weft.bench;

import static io.weft.bench.NativePeers.words;
import static io.weft.bench.Row.Bound.AT_MOST;
import static io.weft.bench.Row.Bound.UNDER;

import io.weft.bench.Row.Target;
import io.weft.lab.Lab;
import io.weft.lab.LabHost;
import io.weft.lab.LabProcess;
import io.weft.lab.SiteKind;
import io.weft.sites.LabGrid;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Compares 10,000 open connections with 1,000, and times a connect under {@code weft run}. */
final class ConnectionRows {
  private static final int SMALL = 1_000;
  private static final int LARGE = 10_000;

  /** With {@code --quick}, one connection stands for this many. */
  private static final int QUICK_SHARE = 100;

  private static final int ENTRANCE = 5200;
  private static final int SERVER = 5201;

  /** A round trip between the sites takes four times this. */
  private static final Duration DELAY = Duration.ofMillis(1);

  /** An {@link EchoWorker} that reaches another at {@code address}, through two Weft processes. */
  private record Tunnel(LabProcess client, String address, List<Long> pids) {
    double measure(String work, int amount) throws IOException {
      return Double.parseDouble(client.ask(work + " " + address + " " + amount));
    }
  }

  private ConnectionRows() {}

  static List<Row> rows() {
    return List.of(
        library("many-tls", "tls/tcp", 1.1),
        library("many-mux", "mux/resume/tls/tcp", 0.1),
        command("many-forward", "`forward` and `expose`", false),
        command("many-run", "`run`", true),
        new Row(
            "run-connect",
            3,
            List.of(ConnectionRows::runConnect),
            List.of(
                new Target(
                    "connect under `run`, 4 ms apart, beyond a round trip",
                    "µs",
                    "warm",
                    null,
                    AT_MOST,
                    1000),
                new Target("the same in the first second", "µs", "cold", null, AT_MOST, 1000))));
  }

  private static String at(int count, String figure) {
    return (count == SMALL ? "at 1,000" : "at 10,000") + Samples.PART + figure;
  }

  private static Target noWorse(String work, String unit, String figure) {
    return new Target(work, unit, at(LARGE, figure), at(SMALL, figure), AT_MOST, 1.25);
  }

  private static int scaled(BenchEnvironment stage, int count) {
    return stage.quick() ? count / QUICK_SHARE : count;
  }

  private static Row library(String name, String assembly, double descriptors) {
    String each = "10,000 blocked readers on `" + assembly + "`, for each: ";
    return new Row(
        name,
        3,
        List.of(stage -> holdInLibrary(stage, assembly)),
        List.of(
            noWorse(each + "connect", "µs", "open"),
            noWorse(each + "echo", "µs", "echo"),
            noWorse(each + "heap", "kB", "heap"),
            new Target(
                each + "descriptors", "", at(LARGE, "descriptors"), null, UNDER, descriptors)));
  }

  private static Map<String, Double> holdInLibrary(BenchEnvironment stage, String assembly)
      throws IOException, InterruptedException {
    try (ChildProcess server = startHolder(stage, assembly, Worker.SERVE);
        ChildProcess client = startHolder(stage, assembly, server.firstLine())) {
      List<String> lines = client.finish().lines().toList();
      Map<String, Double> figures = new HashMap<>();
      for (int i = 0; i < HoldingWorker.FIGURES.size(); i++) {
        String figure = HoldingWorker.FIGURES.get(i);
        figures.put(at(SMALL, figure), Double.valueOf(words(lines.get(0)).get(i)));
        figures.put(at(LARGE, figure), Double.valueOf(words(lines.get(1)).get(i)));
      }
      return figures;
    }
  }

  private static ChildProcess startHolder(BenchEnvironment stage, String assembly, String peer)
      throws IOException {
    List<String> command = stage.javaRunning(HoldingWorker.class);
    command.replaceAll(word -> word.startsWith("-Xmx") ? "-Xmx2g" : word);
    command.addAll(List.of(assembly, peer, "" + scaled(stage, SMALL), "" + scaled(stage, LARGE)));
    return stage.start(command);
  }

  private static Row command(String name, String title, boolean run) {
    String holding = title + " with 10,000 connections, ";
    return new Row(
        name,
        3,
        List.of(stage -> holdInCommands(stage, run)),
        List.of(
            new Target(holding + "resident, each", "MB", at(LARGE, "resident"), null, UNDER, 500),
            noWorse(holding + "threads", "", "threads"),
            noWorse(holding + "descriptors for each", "", "descriptors"),
            noWorse(holding + "connect and first echo", "µs", "open")));
  }

  /** Each figure is that of the process that has more. */
  private static Map<String, Double> holdInCommands(BenchEnvironment stage, boolean run)
      throws IOException, InterruptedException {
    try (Lab lab = stage.openLab(Duration.ZERO)) {
      Tunnel tunnel = open(stage, lab, run);
      Map<String, Double> figures = new HashMap<>();
      for (int size : List.of(SMALL, LARGE)) {
        int count = scaled(stage, size);
        figures.put(at(size, "open"), tunnel.measure(EchoWorker.HOLD, count));
        for (long pid : tunnel.pids) {
          figures.merge(
              at(size, "resident"), ChildProcess.statusBytes(pid, "VmRSS") / 1e6, Math::max);
          figures.merge(at(size, "threads"), entries(pid, "task"), Math::max);
          figures.merge(at(size, "descriptors"), entries(pid, "fd") / count, Math::max);
        }
      }
      return figures;
    }
  }

  private static double entries(long pid, String folder) throws IOException {
    try (Stream<Path> all = Files.list(Path.of("/proc/" + pid, folder))) {
      return (double) all.count();
    }
  }

  private static Map<String, Double> runConnect(BenchEnvironment stage)
      throws IOException, InterruptedException {
    try (Lab lab = stage.openLab(DELAY)) {
      Tunnel tunnel = open(stage, lab, true);
      int millis = stage.quick() ? 50 : 1000;
      double cold = tunnel.measure(EchoWorker.OPEN, millis);
      tunnel.measure(EchoWorker.WARM_UP, 7 * millis);
      tunnel.measure(EchoWorker.OPEN, millis);
      double connect = tunnel.measure(EchoWorker.OPEN, millis);
      double roundTrip = tunnel.measure(EchoWorker.ROUND_TRIP, millis / 2);
      return Map.of("round trip", roundTrip, "cold", cold - roundTrip, "warm", connect - roundTrip);
    }
  }

  private static Tunnel open(BenchEnvironment stage, Lab lab, boolean run) throws IOException {
    LabHost near = lab.site("west", SiteKind.NAT).host("near");
    LabHost far = lab.site("east", SiteKind.OPEN).host("far");
    LabGrid grid = new LabGrid(lab);
    Map<String, String> east = Map.of("WEFT_TICKET", grid.ticket("east"), "WEFT_NAME", "far");
    Map<String, String> west = Map.of("WEFT_TICKET", grid.ticket("west"));
    List<String> client = stage.javaRunning(EchoWorker.class);
    List<String> server = new ArrayList<>(client);
    server.addAll(words("serve 0.0.0.0 " + SERVER));
    if (run) {
      server.addAll(0, weft(stage, "run --"));
      client.addAll(0, weft(stage, "run --"));
    }
    ChildProcess serving = stage.startIn(far, east, server);
    LabProcess asking = stage.talkTo(near, west, client);
    far.awaitListening(SERVER);
    if (run) {
      return new Tunnel(
          asking, "far-east " + SERVER, List.of(serving.handle().pid(), asking.pid()));
    }
    ChildProcess expose = stage.startIn(far, east, weft(stage, "expose echo 127.0.0.1:" + SERVER));
    ChildProcess forward =
        stage.startIn(near, west, weft(stage, "forward " + ENTRANCE + " far.east:echo"));
    near.awaitListening(ENTRANCE);
    return new Tunnel(
        asking, "127.0.0.1 " + ENTRANCE, List.of(expose.handle().pid(), forward.handle().pid()));
  }

  private static List<String> weft(BenchEnvironment stage, String arguments) {
    return Stream.concat(Stream.of(stage.weft()), words(arguments).stream()).toList();
  }
}
