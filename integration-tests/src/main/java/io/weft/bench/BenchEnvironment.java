package io.weft.bench;

import io.weft.Grid;
import io.weft.Node;
import io.weft.NodeConfig;
import io.weft.Weft;
import io.weft.bench.CpuInfo.Cores;
import io.weft.bench.Worker.Work;
import io.weft.internal.lifecycle.Resources;
import io.weft.lab.Lab;
import io.weft.lab.LabHost;
import io.weft.lab.LabProcess;
import io.weft.lab.LabUser;
import io.weft.sites.TwoSites;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The grid, the two cores and the temporary folder that all benchmarks share. */
final class BenchEnvironment implements AutoCloseable {
  private final Path checkout;
  private final boolean quick;
  private final Duration pause;
  private final Cores cores = CpuInfo.cores();
  private final Grid grid;
  private final String ticket;
  private final Path folder;
  private @Nullable Lab lab;
  private int serial;
  private boolean closed;

  BenchEnvironment(Path checkout, boolean quick, Duration pause) throws IOException {
    this.pause = pause;
    this.checkout = checkout.toAbsolutePath();
    this.quick = quick;
    grid = Weft.localGrid();
    ticket = grid.ticket(Grid.SITE);
    // In memory, because Aeron's buffers are files in it.
    folder = Files.createTempDirectory(Path.of("/dev/shm"), "bench");
  }

  /** Returns the start of a command, with the options that the {@code weft} script gives a JVM. */
  static List<String> java(String... options) {
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "--enable-native-access=ALL-UNNAMED",
                "--sun-misc-unsafe-memory-access=allow",
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData"));
    command.addAll(List.of(options));
    return command;
  }

  boolean quick() {
    return quick;
  }

  /** Returns how long a host is suspended. */
  Duration pause() {
    return pause;
  }

  Cores cores() {
    return cores;
  }

  String newNodeName() {
    return "node" + ++serial;
  }

  Node join() throws IOException {
    return grid.builder(Grid.SITE).join();
  }

  /** Starts a process that is confined to one core. */
  ChildProcess startOn(int core, Map<String, String> variables, List<String> command)
      throws IOException {
    return start(null, Integer.toString(core), variables, command);
  }

  /** Starts a process that may use both cores. */
  ChildProcess start(List<String> command) throws IOException {
    return start(null, bothCores(), Map.of(), command);
  }

  /** Starts such a process on a host of the lab, with which it ends. */
  ChildProcess startIn(LabHost host, Map<String, String> variables, List<String> command)
      throws IOException {
    return start(host, bothCores(), variables, command);
  }

  /** Starts such a process with its input and output at hand. */
  LabProcess talkTo(@Nullable LabHost host, Map<String, String> variables, List<String> command)
      throws IOException {
    return new LabProcess(command.getLast(), describe(host, bothCores(), variables, command));
  }

  /** Opens a lab, which the caller closes before it opens the next. */
  synchronized Lab openLab(Duration delay) throws IOException {
    checkOpen();
    lab = Lab.open(delay);
    return lab;
  }

  /** Does the same for plain users and unmodified programs. */
  synchronized TwoSites openTwoSites() throws IOException {
    checkOpen();
    TwoSites sites = new TwoSites();
    lab = sites.lab();
    return sites;
  }

  /** Starts a user's process there, which may use both cores. */
  synchronized ChildProcess startAs(TwoSites sites, LabUser user, List<String> command)
      throws IOException {
    checkOpen();
    List<String> words = new ArrayList<>(List.of("taskset", "-c", bothCores()));
    words.addAll(command);
    ProcessBuilder builder = sites.command(user, words.toArray(String[]::new));
    // Each rank has a core.
    builder.environment().remove("OMPI_MCA_mpi_yield_when_idle");
    return new ChildProcess(command.getFirst(), builder, folder);
  }

  String bothCores() {
    return cores.server() + "," + cores.client();
  }

  /** Returns the path of the checkout's command. */
  String weft() {
    return checkout.resolve("weft").toString();
  }

  ChildProcess startWeft(String... arguments) throws IOException {
    List<String> command = new ArrayList<>(List.of(weft()));
    command.addAll(List.of(arguments));
    return start(command);
  }

  private void checkOpen() throws IOException {
    if (closed) {
      throw new IOException("the benchmark was stopped");
    }
  }

  private synchronized ChildProcess start(
      @Nullable LabHost host, String cpus, Map<String, String> variables, List<String> command)
      throws IOException {
    return new ChildProcess(
        Path.of(command.getFirst()).getFileName().toString(),
        describe(host, cpus, variables, command),
        folder);
  }

  private synchronized ProcessBuilder describe(
      @Nullable LabHost host, String cpus, Map<String, String> variables, List<String> command)
      throws IOException {
    checkOpen();
    var builder = new ProcessBuilder("taskset", "-c", cpus);
    builder.command().addAll(command);
    Map<String, String> environment = builder.environment();
    environment.keySet().removeIf(name -> name.startsWith("WEFT_") || name.startsWith("UCX_"));
    environment.put("no_proxy", "*");
    environment.put("JAVA_HOME", System.getProperty("java.home"));
    environment.put("WEFT_TICKET", ticket);
    environment.put("WEFT_INTERFACES", "lo");
    environment.put(NodeConfig.PLAIN_ON_HOST, "on");
    environment.put("WEFT_PLUGINS", folder.resolve("no-plugins").toString());
    environment.put("XDG_STATE_HOME", folder.resolve("state").toString());
    environment.putAll(variables);
    if (host != null) {
      host.command(builder);
    }
    return builder;
  }

  /** Runs both ends of a {@link Worker}, and returns the figure of the one that measures. */
  double runWorkers(String transport, Work work) throws IOException, InterruptedException {
    if (transport.equals(Worker.SSL_ENGINE)) {
      makeKeyStore();
    }
    try (ChildProcess server = start(worker(transport, work, Worker.SERVE));
        ChildProcess client = start(worker(transport, work, server.firstLine()))) {
      String figure = client.finish();
      server.finish();
      return Double.parseDouble(figure);
    }
  }

  /** Returns the start of a command that runs one of the benchmarks' own classes. */
  List<String> javaRunning(Class<?> main) {
    return java(
        "-Xms256m",
        "-Xmx256m",
        "-Dweft.checkout=" + checkout,
        "-cp",
        System.getProperty("java.class.path"),
        main.getName());
  }

  /** Returns the command of one end of a {@link Worker}. */
  List<String> worker(String transport, Work work, String address) {
    int core = address.equals(Worker.SERVE) ? cores.server() : cores.client();
    List<String> command = javaRunning(Worker.class);
    if (transport.equals(Worker.AERON)) {
      command.addAll(1, AeronTransport.JVM_OPTIONS);
    }
    command.addAll(new Worker(transport, work, core, quick, folder, address).arguments());
    return command;
  }

  private void makeKeyStore() throws IOException, InterruptedException {
    Path file = file(SslEngineLoop.KEY_STORE);
    if (!Files.exists(file)) {
      try (ChildProcess keytool = start(SslEngineLoop.keytoolCommand(file))) {
        keytool.finish();
      }
    }
  }

  /** Returns the place for a file that is made once and used in every round. */
  Path file(String name) {
    return folder.resolve(name);
  }

  Path newFolder() throws IOException {
    return Files.createTempDirectory(folder, "scratch");
  }

  /** Also runs on Ctrl-C, while a probe may have children. */
  @Override
  public synchronized void close() throws IOException {
    if (closed) {
      return;
    }
    closed = true;
    // Before its processes are killed, since they delete its files.
    Resources.closeQuietly(lab);
    List<ProcessHandle> children = ProcessHandle.current().descendants().toList();
    children.forEach(ProcessHandle::destroyForcibly);
    children.forEach(child -> child.onExit().join());
    grid.close();
    try (Stream<Path> paths = Files.walk(folder)) {
      for (Path path : paths.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(path);
      }
    } catch (IOException e) {
      System.err.println("could not remove " + folder + ": " + e);
    }
  }
}
