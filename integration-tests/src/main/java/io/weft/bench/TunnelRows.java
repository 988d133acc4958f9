package io.weft.bench;

import static io.weft.bench.NativePeers.words;
import static io.weft.bench.Row.Bound.AT_LEAST;
import static io.weft.bench.Row.Bound.AT_MOST;

import io.weft.bench.Row.Target;
import io.weft.lab.Lab;
import io.weft.lab.LabHost;
import io.weft.lab.SiteKind;
import io.weft.sites.LabGrid;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/**
 * iperf3 through {@code weft forward} and through {@code ssh -L} with OpenSSH's fastest cipher,
 * from a host behind a NAT to an open one, with no delay. All processes share the two cores. Both
 * tunnels are set up once, and take turns.
 */
final class TunnelRows {
  private static final String WEFT = "Weft";
  private static final String SSH = "`ssh -L` with aes128-gcm";
  private static final String CPU = Samples.PART + "cpu";
  private static final int SERVER_PORT = 5201;
  private static final long TURN_BYTES = 1L << 30;

  /** For the JIT compilers. */
  private static final int WARM_UP_TURNS = 3;

  /** A tunnel's local port, and the processes at both of its ends. */
  private record Tunnel(String name, int port, List<Long> pids) {}

  private TunnelRows() {}

  static Row row() {
    return LabProbe.row(
        "forward-bw",
        TunnelRows::open,
        List.of(
            new Target("iperf3 through `forward`, between sites", "GB/s", WEFT, SSH, AT_LEAST, 1.3),
            new Target("the same, CPU of both ends", "ns/B", WEFT + CPU, SSH + CPU, AT_MOST, 1)));
  }

  /** The first seconds, which the JIT compiler needs, are left out for every contender. */
  static String iperfLength(BenchEnvironment stage) {
    return stage.quick() ? "-n 32M" : "-O 4 -t 4";
  }

  private static List<Row.Probe> open(BenchEnvironment stage, Lab lab)
      throws IOException, InterruptedException {
    LabHost client = lab.site("west", SiteKind.NAT).host("near");
    LabHost far = lab.site("east", SiteKind.OPEN).host("far");
    Tunnel weft = weft(stage, new LabGrid(lab), client, far, 5211);
    Tunnel ssh = ssh(stage, client, far, 5221);
    stage.startIn(far, Map.of(), words("iperf3 -s -B 127.0.0.1 -p " + SERVER_PORT));
    far.awaitListening(SERVER_PORT);
    client.awaitListening(weft.port);
    client.awaitListening(ssh.port);
    for (int turn = 0; turn < WARM_UP_TURNS && !stage.quick(); turn++) {
      measure(stage, client, weft);
    }
    return List.of(_ -> measure(stage, client, weft), _ -> measure(stage, client, ssh));
  }

  private static Tunnel weft(
      BenchEnvironment stage, LabGrid grid, LabHost near, LabHost far, int port)
      throws IOException {
    Map<String, String> east = Map.of("WEFT_TICKET", grid.ticket("east"), "WEFT_NAME", "far");
    Map<String, String> west = Map.of("WEFT_TICKET", grid.ticket("west"));
    List<String> expose = List.of(stage.weft(), "expose", "iperf", "127.0.0.1:" + SERVER_PORT);
    List<String> forward =
        List.of(stage.weft(), "forward", "" + port, "far.east:iperf", "--wait=30s");
    return new Tunnel(
        WEFT,
        port,
        List.of(
            stage.startIn(far, east, expose).handle().pid(),
            stage.startIn(near, west, forward).handle().pid()));
  }

  private static Tunnel ssh(BenchEnvironment stage, LabHost near, LabHost far, int port)
      throws IOException {
    long server = far.startSshd(22).pid();
    far.shell("taskset -cp $1 $2", stage.bothCores(), "" + server);
    String command =
        "ssh -N -c aes128-gcm@openssh.com -L %s:127.0.0.1:%s %s"
            .formatted(port, SERVER_PORT, far.address());
    long client = stage.startIn(near, Map.of(), words(command)).handle().pid();
    return new Tunnel(SSH, port, List.of(server, client));
  }

  private static Map<String, Double> measure(BenchEnvironment stage, LabHost near, Tunnel tunnel)
      throws IOException, InterruptedException {
    long bytes = stage.quick() ? TURN_BYTES / 32 : TURN_BYTES;
    String command = "iperf3 -c 127.0.0.1 -p %s -J -n %s".formatted(tunnel.port, bytes);
    CpuTime cpu = CpuTime.start(tunnel.pids);
    double rate = NativePeers.iperfRate(stage.startIn(near, Map.of(), words(command)));
    return Map.of(tunnel.name, rate, tunnel.name + CPU, (double) cpu.nanos() / bytes);
  }
}
