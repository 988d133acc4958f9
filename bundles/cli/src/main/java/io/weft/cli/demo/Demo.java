package io.weft.cli.demo;

import io.weft.Attempt;
import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.Member;
import io.weft.Node;
import io.weft.authority.Authority;
import io.weft.cli.measure.Echo;
import io.weft.cli.measure.PerfClient;
import io.weft.cli.shell.Terminal;
import io.weft.cli.shell.Units;
import io.weft.cli.transfer.FileReceiver;
import io.weft.cli.transfer.FileSender;
import io.weft.cli.transfer.TransferListener;
import io.weft.internal.lifecycle.ExitTasks;
import io.weft.internal.text.Text;
import io.weft.lab.LabProcess;
import io.weft.trust.HostPortParser;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Runs {@code weft demo}, and describes each step as it happens. This process is the node alice.
 */
public final class Demo implements Closeable {
  private static final List<String> ASSEMBLIES =
      List.of("shm", "tcp", "tls/tcp", "lz4/tls/tcp", "tls/relay");
  private static final String SITE = "demo";
  private static final Duration MEASUREMENT_TIME = Duration.ofMillis(250);
  private static final int MAX_ROUNDS = 6;

  /** A round that beats the best by this factor shows that the code is still warming up. */
  private static final double WARM_UP_GAIN = 1.2;

  private record Speed(double latencyNanos, double bytesPerSecond) {}

  /** What happened on one stack. */
  public sealed interface Row {
    String assembly();
  }

  public record Intact(
      String assembly,
      double latencyNanos,
      double bytesPerSecond,
      Duration fileTime,
      String checksum)
      implements Row {}

  public record Failed(String assembly, String reason) implements Row {}

  private final DemoProcesses processes;
  private final LabProcess rendezvous;
  private final Node alice;

  private Demo(DemoProcesses processes, LabProcess rendezvous, Node alice) {
    this.processes = processes;
    this.rendezvous = rendezvous;
    this.alice = alice;
  }

  /** Sends that file, or one that it makes, over each stack. */
  public static List<Row> run(@Nullable Path file) throws IOException {
    List<Row> rows = new ArrayList<>();
    try (DemoProcesses processes = new DemoProcesses();
        Demo demo = bootstrap(processes)) {
      demo.showControl();
      DemoFile sample = DemoFile.prepare(file, processes.folder());
      for (String assembly : ASSEMBLIES) {
        rows.add(demo.send(sample, assembly));
      }
      demo.showRelayed();
    }
    return rows;
  }

  /** Makes the grid, and starts its processes. */
  private static Demo bootstrap(DemoProcesses processes) throws IOException {
    Terminal.note("1. Bootstrap: each node registers with the rendezvous, over TLS.");
    // The port is not known yet. The nodes' ticket gets the real one.
    Authority authority = Authority.create(List.of(HostPortParser.parse("127.0.0.1:1")));
    LabProcess rendezvous = processes.start("rendezvous", authority.rendezvousTicket().encode());
    String address = rendezvous.readLine();
    detail("rendezvous  process %s, listens on %s".formatted(rendezvous.pid(), address));
    List<InetSocketAddress> addresses = List.of(HostPortParser.parse(address));
    String ticket = authority.invite(SITE, "*", Duration.ofDays(1), addresses).encode();
    LabProcess bob = processes.start("bob", ticket);
    Demo demo =
        new Demo(processes, rendezvous, DemoChild.join("alice", ticket, processes.folder(), false));
    try {
      String bobsName = bob.readLine();
      for (Member member : demo.alice.nodes()) {
        long pid = member.name().equals(bobsName) ? bob.pid() : ProcessHandle.current().pid();
        detail(
            "%-10s  process %s, registered from %s"
                .formatted(member.name(), pid, member.address()));
      }
      return demo;
    } catch (IOException e) {
      demo.close();
      throw e;
    }
  }

  /** Makes two connections, and shows how many messages the rendezvous routes for each. */
  private void showControl() throws IOException {
    Terminal.note("2. Control: on first use, two nodes negotiate a channel of their own.");
    long before = routedMessages();
    try (Connection first = alice.connect("bob", Node.PING_SERVICE)) {
      new Echo(first).roundTripNanos(1);
      detail(
          "alice has authenticated %s, over %s".formatted(first.peer(), first.controlAssembly()));
    }
    long between = routedMessages();
    detail("messages that the rendezvous routed for this: %s".formatted(between - before));

    Terminal.note("3. Data: each connection is negotiated over that channel.");
    try (Connection second = alice.connect("bob", Node.PING_SERVICE)) {
      new Echo(second).roundTripNanos(1);
      detail("the built-in rules chose %s".formatted(second.assembly()));
      for (Attempt loser : second.losers()) {
        detail("%s lost: %s".formatted(loser.assembly(), loser.reason()));
      }
    }
    detail(
        "messages that the rendezvous routed for this: %s".formatted(routedMessages() - between));
  }

  /** Measures a stack, sends the file over it, and checks what bob wrote to disk. */
  private Row send(DemoFile sample, String assembly) throws IOException {
    ConnectOptions options = ConnectOptions.DEFAULTS.withAssembly(assembly);
    try {
      Speed speed = measure(options);
      try (Connection connection = alice.connect("bob", FileReceiver.SERVICE, options)) {
        Duration time =
            FileSender.send(connection, List.of(sample.file()), TransferListener.NONE).time();
        String checksum = sample.verifyAndDelete(processes.folder().resolve(DemoChild.INBOX));
        detail("arrived intact over %s".formatted(connection.assembly()));
        return new Intact(
            connection.assembly(), speed.latencyNanos, speed.bytesPerSecond, time, checksum);
      }
    } catch (IOException e) {
      if (ExitTasks.hasBegun()) {
        throw e;
      }
      detail("failed over %s: %s".formatted(assembly, Terminal.explain(e)));
      return new Failed(assembly, Text.reason(e));
    }
  }

  /** Keeps the best of several rounds, because the JIT compiler is still at work in the first. */
  private Speed measure(ConnectOptions options) throws IOException {
    Speed best = new Speed(Double.MAX_VALUE, 0);
    boolean warming = true;
    for (int round = 0; warming && round < MAX_ROUNDS; round++) {
      try (Connection connection = alice.connect("bob", PerfClient.SERVICE, options)) {
        PerfClient perf = new PerfClient(connection);
        double latency = perf.latencyNanos(MEASUREMENT_TIME);
        double rate = perf.bytesPerSecond(MEASUREMENT_TIME, 1 << 20);
        warming =
            latency * WARM_UP_GAIN < best.latencyNanos || rate > best.bytesPerSecond * WARM_UP_GAIN;
        best = new Speed(Math.min(latency, best.latencyNanos), Math.max(rate, best.bytesPerSecond));
      }
    }
    return best;
  }

  private void showRelayed() throws IOException {
    double bytes = Double.parseDouble(rendezvous.ask(DemoChild.RELAYED_BYTES));
    detail("the rendezvous relayed %s, under TLS from node to node".formatted(Units.size(bytes)));
  }

  private long routedMessages() throws IOException {
    return Long.parseLong(rendezvous.ask(DemoChild.ROUTED_MESSAGES));
  }

  static void detail(String text) {
    Terminal.note("   " + text);
  }

  @Override
  public void close() throws IOException {
    alice.close();
  }
}
