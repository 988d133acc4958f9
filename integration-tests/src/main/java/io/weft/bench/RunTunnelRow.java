package io.weft.bench;

import static io.weft.bench.NativePeers.words;
import static io.weft.bench.Row.Bound.AT_LEAST;

import io.weft.bench.Row.Probe;
import io.weft.bench.Row.Target;
import io.weft.lab.LabHost;
import io.weft.lab.LabUser;
import io.weft.lab.PacketCounter;
import io.weft.sites.TwoSites;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * iperf3 between two NATs, with no delay: under {@code weft run}, through {@code weft forward}, and
 * over Nebula. Only Nebula runs as root. All processes share the two cores.
 */
final class RunTunnelRow {
  private static final String WEFT = "Weft";
  private static final String FORWARD = "`weft forward`";
  private static final String NEBULA = "Nebula";
  private static final int ENTRANCE = 5200;
  private static final int SERVER = 5201;

  private interface Tunnel {
    /** Starts the server and the tunnel, and returns the start of the client's command. */
    String open(RunTunnelRow hosts) throws IOException, InterruptedException;
  }

  private final BenchEnvironment stage;
  private final TwoSites sites;
  private final LabUser near;
  private final LabUser far;

  private RunTunnelRow(BenchEnvironment stage, TwoSites sites) throws IOException {
    this.stage = stage;
    this.sites = sites;
    near = sites.user("alice", "n1.lyon");
    far = sites.user("alice", "n1.oslo");
  }

  static Row row() {
    String work = "iperf3 under `weft run`, between two NATs";
    return new Row(
        "run-sites",
        5,
        List.of(
            probe(WEFT, RunTunnelRow::run),
            probe(FORWARD, RunTunnelRow::forward),
            probe(NEBULA, RunTunnelRow::nebula)),
        List.of(
            new Target(work, "GB/s", WEFT, NEBULA, AT_LEAST, 5),
            new Target(work, "GB/s", WEFT, FORWARD, AT_LEAST, 0.9)));
  }

  private static Probe probe(String series, Tunnel tunnel) {
    return stage -> {
      try (TwoSites sites = stage.openTwoSites()) {
        RunTunnelRow hosts = new RunTunnelRow(stage, sites);
        return Map.of(series, hosts.measure(tunnel.open(hosts)));
      }
    };
  }

  private double measure(String client) throws IOException, InterruptedException {
    PacketCounter crossing = sites.countBetweenSites();
    String command = client + " -J " + TunnelRows.iperfLength(stage);
    double rate = NativePeers.iperfRate(stage.startAs(sites, near, words(command)));
    long relayed = sites.grid().counters().relayedBytes();
    if (crossing.bytes() < 10 * relayed) {
      throw new IOException(
          relayed + " bytes took the relay, and " + crossing.bytes() + " did not");
    }
    return rate;
  }

  private void serve(String command) throws IOException {
    stage.startAs(sites, far, words(command));
    far.host().awaitListening(SERVER);
  }

  private String run() throws IOException {
    serve("weft run --name far -- iperf3 -s");
    return "weft run -- iperf3 -c far-oslo";
  }

  private String forward() throws IOException {
    serve("iperf3 -s -B 127.0.0.1");
    stage.startAs(sites, far, words("weft expose --name far iperf 127.0.0.1:" + SERVER));
    stage.startAs(sites, near, words("weft forward " + ENTRANCE + " far.oslo:iperf --wait=30s"));
    near.host().awaitListening(ENTRANCE);
    return "iperf3 -c 127.0.0.1 -p " + ENTRANCE;
  }

  private String nebula() throws IOException, InterruptedException {
    serve("iperf3 -s");
    LabHost hub = sites.lab().hub();
    hub.shell(
        """
        cd "$1"
        nebula-cert ca -name bench
        for n in 1 2 3; do nebula-cert sign -name $n -ip 10.99.0.$n/24; done
        """,
        hub.home().toString());
    startNebula(hub, 1, "am_lighthouse: true");
    startNebula(far.host(), 2, "hosts: [10.99.0.1]");
    startNebula(near.host(), 3, "hosts: [10.99.0.1]");
    return "iperf3 -c 10.99.0.2";
  }

  /** Nebula's defaults, with hole punching. No host announces its own addresses, which collide. */
  private void startNebula(LabHost host, int number, String role)
      throws IOException, InterruptedException {
    LabHost hub = sites.lab().hub();
    Path config =
        Files.writeString(
            hub.home().resolve(number + ".yml"),
            """
            pki: {ca: "%1$s/ca.crt", cert: "%1$s/%2$s.crt", key: "%1$s/%2$s.key"}
            static_host_map: {"10.99.0.1": ["%3$s:4242"]}
            lighthouse: {%4$s, local_allow_list: {"0.0.0.0/0": false, "::/0": false}}
            listen: {host: %5$s, port: 4242}
            punchy: {punch: true, respond: true}
            firewall:
              outbound: [{port: any, proto: any, host: any}]
              inbound: [{port: any, proto: any, host: any}]
            """
                .formatted(hub.home(), number, hub.address(), role, host.address()));
    stage
        .startIn(host, Map.of(), List.of("nebula", "-config", config.toString()))
        .await("add its route", () -> !host.shell("ip route show 10.99.0.0/24").isBlank());
  }
}
