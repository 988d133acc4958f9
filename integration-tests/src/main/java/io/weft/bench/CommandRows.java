package io.weft.bench;

import io.weft.ConnectOptions;
import io.weft.Grid;
import io.weft.Node;
import io.weft.bench.Transport.Wire;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.felix.framework.Felix;

/**
 * Measures the {@code weft} command as a process: the time of a ping, and the CPU and memory of an
 * idle node.
 */
final class CommandRows {
  static final int IDLE_CONNECTIONS = 100;

  /** As long as the time between a node's heartbeats, so that one is always counted. */
  private static final Duration IDLE_TIME = Duration.ofSeconds(15);

  /** For the compiler to finish what the connecting gave it. */
  private static final Duration SETTLING_TIME = Duration.ofSeconds(3);

  private interface Launch {
    ChildProcess start() throws IOException;
  }

  private CommandRows() {}

  /** Returns the milliseconds from starting {@code weft ping} to its exit. */
  static double ping(BenchEnvironment stage) throws IOException, InterruptedException {
    String name = stage.newNodeName();
    try (Node watcher = stage.join();
        ChildProcess node = stage.startWeft("node", "--name", name)) {
      awaitJoined(watcher, node, name);
      return millis(stage, () -> stage.startWeft("ping", name));
    }
  }

  /** Returns the same for {@link EmptyFelix}, if asked with an AOT cache as {@code weft} has. */
  static double emptyFelix(BenchEnvironment stage, boolean aot)
      throws IOException, InterruptedException {
    Path cache = stage.file("felix.aot");
    if (aot && !Files.exists(cache)) {
      try (ChildProcess training = startFelix(stage, "-XX:AOTCacheOutput=" + cache)) {
        training.finish();
      }
    }
    return millis(
        stage,
        () ->
            aot ? startFelix(stage, "-XX:AOTMode=on", "-XX:AOTCache=" + cache) : startFelix(stage));
  }

  /** Uses the options of {@code weft ping}, and no jar that Felix does not need. */
  private static ChildProcess startFelix(BenchEnvironment stage, String... options)
      throws IOException {
    String classPath =
        Stream.of(EmptyFelix.class, Felix.class)
            .map(type -> type.getProtectionDomain().getCodeSource().getLocation())
            .map(url -> Path.of(URI.create(url.toString())).toString())
            .collect(Collectors.joining(File.pathSeparator));
    List<String> command =
        BenchEnvironment.java("-Xms16m", "-XX:TieredStopAtLevel=1", "-cp", classPath);
    command.addAll(List.of(options));
    command.addAll(List.of(EmptyFelix.class.getName(), stage.newFolder().toString()));
    return stage.start(command);
  }

  /** Returns the median of a few runs, after one that fills the caches. */
  private static double millis(BenchEnvironment stage, Launch launch)
      throws IOException, InterruptedException {
    double[] times = new double[stage.quick() ? 1 : 3];
    for (int run = stage.quick() ? 0 : -1; run < times.length; run++) {
      long start = System.nanoTime();
      try (ChildProcess child = launch.start()) {
        child.finish();
        times[Math.max(run, 0)] = (System.nanoTime() - start) / 1e6;
      }
    }
    return Samples.median(times);
  }

  /**
   * Holds connections to a node for each assembly. Returns {@code ASSEMBLY CPU} in percent of a
   * core, and {@code ASSEMBLY resident} in MB.
   */
  static Map<String, Double> idle(BenchEnvironment stage, List<String> assemblies)
      throws IOException, InterruptedException {
    List<ChildProcess> nodes = new ArrayList<>();
    List<Wire> wires = new ArrayList<>();
    try (Node holder = stage.join()) {
      for (String assembly : assemblies) {
        String name = stage.newNodeName();
        nodes.add(stage.startWeft("node", "--name", name));
        awaitJoined(holder, nodes.getLast(), name);
        var options = ConnectOptions.DEFAULTS.withAssembly(assembly);
        for (int i = 0; i < IDLE_CONNECTIONS; i++) {
          wires.add(
              WeftTransport.checked(holder.connect(name, Node.PING_SERVICE, options), assembly));
          echo(wires.getLast());
        }
      }
      Thread.sleep(stage.quick() ? Duration.ZERO : SETTLING_TIME);
      long start = System.nanoTime();
      long[] cpuBefore = new long[nodes.size()];
      for (int i = 0; i < cpuBefore.length; i++) {
        cpuBefore[i] = nodes.get(i).cpuNanos();
      }
      Thread.sleep(stage.quick() ? Duration.ofMillis(200) : IDLE_TIME);
      Map<String, Double> figures = new HashMap<>();
      for (int i = 0; i < nodes.size(); i++) {
        double share =
            (double) (nodes.get(i).cpuNanos() - cpuBefore[i]) / (System.nanoTime() - start);
        figures.put(assemblies.get(i) + " CPU", 100 * share);
        figures.put(assemblies.get(i) + " resident", nodes.get(i).residentBytes() / 1e6);
      }
      // The figures count only if every connection was open all along.
      for (Wire wire : wires) {
        echo(wire);
      }
      return figures;
    } finally {
      nodes.forEach(ChildProcess::close);
    }
  }

  static void awaitJoined(Node watcher, ChildProcess node, String name)
      throws IOException, InterruptedException {
    String fullName = name + "." + Grid.SITE;
    node.await("join", () -> watcher.nodes().stream().anyMatch(m -> m.name().equals(fullName)));
  }

  static void echo(Wire wire) throws IOException {
    wire.send(ByteBuffer.allocate(1));
    wire.receive(ByteBuffer.allocate(1));
  }
}
