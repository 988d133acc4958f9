package io.weft.bench;

import static io.weft.bench.CpuSampler.CPU;
import static io.weft.bench.CpuSampler.withCpu;
import static io.weft.bench.Row.Bound.AT_LEAST;
import static io.weft.bench.Row.Bound.AT_MOST;
import static io.weft.bench.Row.Bound.UNDER;

import io.weft.bench.Row.Probe;
import io.weft.bench.Row.Target;
import io.weft.bench.Worker.Work;
import io.weft.lab.SiteKind;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The list of benchmarks, each with its peer and its target. */
final class Rows {
  private static final int ALL_ROUNDS = Integer.MAX_VALUE;
  private static final String WEFT = "Weft";
  private static final String FELIX = "empty Felix";
  private static final String FELIX_AOT = "empty Felix with an AOT cache";

  /** One smallest object in 1600 messages: what a rare sleep costs, but no message's own. */
  private static final double NO_BYTES = 0.01;

  private static final List<Row> OWN =
      List.of(
          new Row(
              "shm-lat",
              ALL_ROUNDS,
              List.of(
                  workers(WEFT, "shm", Work.LATENCY),
                  stage -> Map.of("UCX", NativePeers.ucxLatency(stage, "shm")),
                  workers("Aeron IPC", Worker.AERON, Work.LATENCY)),
              List.of(
                  new Target("`shm`, 8 B, one way", "µs", WEFT, "UCX", AT_MOST, 0.7),
                  new Target("`shm`, 8 B, one way", "µs", WEFT, "Aeron IPC", AT_MOST, 1))),
          new Row(
              "shm-bw",
              ALL_ROUNDS,
              List.of(
                  withCpu(WEFT, stage -> stage.runWorkers("shm", Work.BULK)),
                  withCpu("UCX", stage -> NativePeers.ucxBandwidth(stage, "shm"))),
              List.of(
                  new Target("`shm`, 1 MiB writes", "GB/s", WEFT, "UCX", AT_LEAST, 1.5),
                  new Target(
                      "the same, CPU of both ends", "ns/B", WEFT + CPU, "UCX" + CPU, AT_MOST, 1))),
          versus(
              "tcp-lat",
              workers(WEFT, "tcp", Work.LATENCY),
              stage -> Map.of("UCX over TCP", NativePeers.ucxLatency(stage, "tcp")),
              new Target("`tcp`, 8 B, one way", "µs", WEFT, "UCX over TCP", AT_MOST, 1.05)),
          versus(
              "tcp-bw",
              workers(WEFT, "tcp", Work.BULK),
              stage -> Map.of("iperf3", NativePeers.iperf(stage)),
              new Target("`tcp`, 1 MiB writes", "GB/s", WEFT, "iperf3", AT_LEAST, 1)),
          versus(
              "tls-bw",
              workers(WEFT, "tls/tcp", Work.HEAP_BULK),
              workers("bare SSLEngine", Worker.SSL_ENGINE, Work.HEAP_BULK),
              new Target("`tls/tcp`, 1 MiB writes", "GB/s", WEFT, "bare SSLEngine", AT_LEAST, 0.9)),
          versus(
              "lz4-bw",
              workers(WEFT, "lz4/tcp", Work.BULK),
              workers("`tcp`", "tcp", Work.BULK),
              new Target("`lz4/tcp`, 1 MiB random writes", "GB/s", WEFT, "`tcp`", AT_LEAST, 0.9)),
          CompressionRows.slowLink(),
          CompressionRows.loopback(),
          versus(
              "connect",
              workers(WEFT, "shm", Work.CONNECT),
              workers("plain TCP", Worker.SOCKET, Work.CONNECT),
              new Target("new `shm` connection and echo", "µs", WEFT, "plain TCP", AT_MOST, 1)),
          new Row(
              "ping",
              ALL_ROUNDS,
              List.of(
                  stage -> Map.of(WEFT, CommandRows.ping(stage)),
                  stage -> Map.of(FELIX, CommandRows.emptyFelix(stage, false)),
                  stage -> Map.of(FELIX_AOT, CommandRows.emptyFelix(stage, true))),
              List.of(
                  new Target("`weft ping`, whole process", "ms", WEFT, FELIX, AT_MOST, 2.5),
                  new Target("`weft ping`, whole process", "ms", WEFT, FELIX_AOT, AT_MOST, 2.5))),
          new Row(
              "alloc",
              3,
              List.of(allocation("shm"), allocation("tcp")),
              List.of(
                  new Target("`shm`, allocated per message", "B", "shm", null, UNDER, NO_BYTES),
                  new Target("`tcp`, allocated per message", "B", "tcp", null, UNDER, NO_BYTES))),
          idle(List.of("shm", "tls/tcp", "mux/resume/tls/tcp")),
          new Row(
              "first-byte",
              ALL_ROUNDS,
              List.of(
                  firstByte(SiteKind.NAT, "splice"), firstByte(SiteKind.SYMMETRIC_NAT, "relay")),
              List.of(
                  new Target(
                      "first connection and echo, 40 ms apart, two NATs, `splice`",
                      "ms",
                      "splice",
                      null,
                      AT_MOST,
                      1000),
                  new Target(
                      "the same, two symmetric NATs, `relay`", "ms", "relay", null, AT_MOST, 1000),
                  new Target(
                      "the next connection and its echo, two NATs",
                      "round trips",
                      "splice next",
                      null,
                      UNDER,
                      3))),
          new Row(
              "splice",
              1,
              List.of(CrossSiteRows::splices),
              CrossSiteRows.splicingPairs().stream()
                  .map(
                      pair ->
                          new Target(
                              "100 splices within 5 s, " + pair,
                              "%",
                              pair.toString(),
                              null,
                              AT_LEAST,
                              99))
                  .toList()),
          TunnelRows.row(),
          new Row(
              "reset",
              ALL_ROUNDS,
              List.of(
                  gap("splice", SiteKind.NAT, "splice", RecoveryRows.RESET),
                  gap("relay", SiteKind.SYMMETRIC_NAT, "relay", RecoveryRows.RESET)),
              List.of(
                  new Target(
                      "pause after a reset, 40 ms apart, on `splice`",
                      "ms",
                      "splice",
                      null,
                      AT_MOST,
                      1000),
                  new Target("the same, on `relay`", "ms", "relay", null, AT_MOST, 1000))),
          new Row(
              "cut",
              3,
              List.of(
                  gap("hole", SiteKind.NAT, "splice", RecoveryRows.BLACK_HOLE),
                  gap("address", SiteKind.NAT, "splice", RecoveryRows.NEW_ADDRESS),
                  gap("flush", SiteKind.SYMMETRIC_NAT, "relay", RecoveryRows.FLUSH),
                  stage -> Map.of("dials", RecoveryRows.falseAlarms(stage))),
              List.of(
                  new Target(
                      "pause after the path is black-holed, 40 ms apart",
                      "ms",
                      "hole",
                      null,
                      AT_MOST,
                      2000),
                  new Target(
                      "pause after the NAT's address changes",
                      "ms",
                      "address",
                      null,
                      AT_MOST,
                      2000),
                  new Target(
                      "pause after the NAT forgets the way to the relay",
                      "ms",
                      "flush",
                      null,
                      AT_MOST,
                      2000),
                  new Target(
                      "false alarms in 10 s with 3% of the packets lost",
                      "dials", "dials", null, AT_MOST, 0))),
          new Row(
              "long-bw",
              3,
              List.of(
                  stage -> Map.of(WEFT, LongPath.WIDE.weft(stage, null)),
                  stage -> Map.of("iperf3", LongPath.WIDE.iperf(stage, 1))),
              List.of(
                  new Target(
                      "one stream, 50 ms apart, `mux/resume/tls/tcp`",
                      "MB/s",
                      WEFT,
                      "iperf3",
                      AT_LEAST,
                      0.9))),
          lanes("lanes-8", "parallel:lanes=8/tls/tcp"),
          lanes("lanes-auto", "parallel:lanes=auto/tls/tcp"),
          new Row(
              "send",
              2,
              List.of(
                  stage -> Map.of(WEFT, FileCopies.send(stage)),
                  stage -> Map.of("scp", FileCopies.scp(stage))),
              List.of(
                  new Target(
                      "`weft send` of 100 MiB, whole process, 50 ms apart, 256 KiB window",
                      "MB/s",
                      WEFT,
                      "scp",
                      AT_LEAST,
                      5))),
          new Row(
              "stalled",
              3,
              List.of(LongPath.WIDE::pings),
              List.of(
                  new Target(
                      "ping beside a stalled stream, 50 ms apart",
                      "ms",
                      LongPath.BESIDE,
                      LongPath.IDLE,
                      AT_MOST,
                      1.2))),
          CorbaCalls.row(),
          ScaleRow.row());

  private static final List<Row> ALL =
      Stream.of(
              OWN,
              FabricRows.rows(),
              MpiRows.rows(),
              SocketRows.rows(),
              GrpcRows.rows(),
              ShmMemoryRows.rows(),
              SurveyRows.rows(),
              ForwardRows.rows(),
              ConnectionRows.rows(),
              MpiStartRows.rows(),
              SendRows.rows(),
              ExecRows.rows(),
              RunMpiRows.rows(),
              List.of(RunTunnelRow.row()),
              AgentRows.rows())
          .flatMap(List::stream)
          .toList();

  private Rows() {}

  /** The names of the rows, for the help. */
  static final class Names implements Iterable<String> {
    @Override
    public Iterator<String> iterator() {
      return ALL.stream().map(Row::name).iterator();
    }
  }

  /** Returns the rows of those names, or all of them for none. */
  static List<Row> choose(List<String> names) {
    List<String> known = ALL.stream().map(Row::name).toList();
    for (String name : names) {
      if (!known.contains(name)) {
        throw new IllegalArgumentException(
            "no row is called \"" + name + "\"; the rows are " + String.join(", ", known));
      }
    }
    return ALL.stream().filter(row -> names.isEmpty() || names.contains(row.name())).toList();
  }

  private static Row versus(String name, Probe weft, Probe peer, Target target) {
    return new Row(name, ALL_ROUNDS, List.of(weft, peer), List.of(target));
  }

  private static Probe workers(String series, String transport, Work work) {
    return stage -> Map.of(series, stage.runWorkers(transport, work));
  }

  private static Probe firstByte(SiteKind kind, String driver) {
    return stage -> CrossSiteRows.firstByte(stage, kind, driver);
  }

  private static Probe gap(String series, SiteKind kind, String driver, RecoveryRows.Fault fault) {
    return stage -> Map.of(series, RecoveryRows.gap(stage, kind, driver, fault));
  }

  private static Probe allocation(String assembly) {
    return workers(assembly, assembly, Work.ALLOCATION);
  }

  private static Row lanes(String name, String stack) {
    String peer = "`iperf3 -P 8`";
    String work = "`" + stack + "`, 50 ms apart, 256 KiB window";
    return new Row(
        name,
        3,
        List.of(
            stage -> Map.of(WEFT, LongPath.NARROW.weft(stage, stack)),
            stage -> Map.of(peer, LongPath.NARROW.iperf(stage, 8))),
        List.of(new Target(work, "MB/s", WEFT, peer, AT_LEAST, 0.9)));
  }

  private static Row idle(List<String> assemblies) {
    List<Target> targets = new ArrayList<>();
    for (String assembly : assemblies) {
      String work = "idle node, " + CommandRows.IDLE_CONNECTIONS + " on `" + assembly + "`, ";
      targets.add(new Target(work + "CPU", "%", assembly + " CPU", null, UNDER, 1));
      targets.add(new Target(work + "resident", "MB", assembly + " resident", null, UNDER, 150));
    }
    return new Row("idle", 2, List.of(stage -> CommandRows.idle(stage, assemblies)), targets);
  }
}
