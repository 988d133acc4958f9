package io.weft.soak;

import io.weft.NodeConfig;
import io.weft.authority.Authority;
import io.weft.internal.files.SecretFiles;
import io.weft.lab.LabProcess;
import io.weft.trust.HostPortParser;
import java.io.File;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;

/** The soak's grid: its folder, the processes that stay, and the visitors. */
final class SoakGrid implements AutoCloseable {
  private static final String ADDRESS = "127.0.0.1:7400";
  private static final String HTTP = "127.0.0.1:7401";

  final Map<String, LabProcess> lasting = new LinkedHashMap<>();
  private final Path folder;
  private final Path temporary;

  SoakGrid() throws IOException {
    folder = Files.createTempDirectory("weft-soak");
    temporary = Files.createDirectory(folder.resolve("tmp"));
  }

  void start() throws IOException, InterruptedException {
    List<InetSocketAddress> address = List.of(HostPortParser.parse(ADDRESS));
    Authority authority = Authority.create(address);
    SecretFiles.restrict(
        Files.writeString(folder.resolve("server.ticket"), authority.rendezvousTicket().encode()));
    for (String site : List.of("east", "west")) {
      String ticket = authority.invite(site, "*", "soak", Duration.ofDays(365), address).encode();
      SecretFiles.restrict(Files.writeString(folder.resolve(site + ".ticket"), ticket));
    }
    LabProcess server =
        start("rendezvous", "--ticket", "server.ticket", "--listen", ADDRESS, "--http", HTTP);
    lasting.put("rendezvous", server);
    while (PortScanner.ports().size() < 2) {
      server.ask("tally");
      Thread.sleep(100);
    }
    for (String name : SoakProcess.STAYERS) {
      lasting.put(name, start(name));
    }
    askStayers("tally");
  }

  /** The heap is fixed and touched, so that the resident size shows only what grows beside it. */
  private LabProcess start(String... args) throws IOException {
    ProcessBuilder builder =
        new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-Xms256m",
            "-Xmx256m",
            "-XX:+AlwaysPreTouch",
            "-XX:+UseSerialGC",
            "-XX:MarkSweepAlwaysCompactCount=1",
            "-XX:-UsePerfData",
            "-XX:TieredStopAtLevel=" + (SoakProcess.VISITORS.contains(args[0]) ? 1 : 4),
            "--enable-native-access=ALL-UNNAMED",
            "--sun-misc-unsafe-memory-access=allow",
            "-Djava.io.tmpdir=" + temporary,
            "-cp",
            System.getProperty("java.class.path"),
            SoakProcess.class.getName());
    builder.command().addAll(List.of(args));
    builder.environment().keySet().removeIf(name -> name.startsWith("WEFT_"));
    builder.environment().putAll(Map.of("WEFT_INTERFACES", "lo", "no_proxy", "*"));
    builder.environment().put(NodeConfig.PLAIN_ON_HOST, "on");
    builder.environment().put("XDG_CONFIG_HOME", folder.toString());
    builder.environment().put("XDG_STATE_HOME", folder.resolve("state").toString());
    builder.environment().put("STATE_DIRECTORY", folder.toString());
    // The rendezvous logs every join, so its log is shown only if it fails.
    if (args.length == 1) {
      builder.redirectError(ProcessBuilder.Redirect.INHERIT);
    }
    return new LabProcess(args[0], builder.directory(folder.toFile()));
  }

  /** Returns the sum of their tallies. */
  EventCounts askStayers(String command) throws IOException {
    EventCounts sum = new EventCounts();
    for (String name : SoakProcess.STAYERS) {
      sum.addAll(lasting.get(name).ask(command));
    }
    return sum;
  }

  /** Starts a process, lets it call and be called for some seconds, and ends it. */
  void visit(SplittableRandom random, boolean kill, EventCounts tally)
      throws IOException, InterruptedException {
    try (LabProcess visitor =
        start(SoakProcess.VISITORS.get(random.nextInt(SoakProcess.VISITORS.size())))) {
      visitor.ask("work " + random.nextLong() + " PT0.1S");
      Thread.sleep(random.nextInt(1000, 8000));
      tally.addAll(kill ? visitor.ask("tally") : visitor.finish());
      tally.add(kill ? "visitors-killed" : "visitors-left", 1);
    }
  }

  /** Returns the level of each process that stays, and that of the host's files. */
  Map<String, EventCounts> levels() throws IOException {
    Map<String, EventCounts> levels = new LinkedHashMap<>();
    for (Map.Entry<String, LabProcess> process : lasting.entrySet()) {
      levels.put(process.getKey(), new EventCounts().addAll(process.getValue().ask("level")));
    }
    EventCounts host = new EventCounts();
    host.add("shared-memory-files", new File("/dev/shm").list().length);
    host.add(
        "temporary-files", temporary.toFile().list((_, name) -> name.startsWith("weft-")).length);
    levels.put("host", host);
    return levels;
  }

  @Override
  public void close() {
    lasting.values().forEach(LabProcess::close);
  }
}
