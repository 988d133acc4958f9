package io.weft.bench;

import static io.weft.bench.Row.Bound.AT_MOST;

import io.weft.Grid;
import io.weft.authority.Authority;
import io.weft.bench.Row.Probe;
import io.weft.bench.Row.Target;
import io.weft.bench.SurveyWorker.Kind;
import io.weft.bench.SurveyedInterface.Load;
import io.weft.internal.files.SecretFiles;
import io.weft.internal.text.Text;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A short survey of the Java interfaces and of the relay, on arrays, at several sizes and with few
 * and many threads. Each contender gets two new processes, which are not pinned.
 */
final class SurveyRows {
  private static final String SOCAT = "JDK sockets through socat";
  private static final String RELAY = "tls/relay";

  private SurveyRows() {}

  static List<Row> rows() {
    return List.of(
        row(Kind.STREAMS, "`Connection`'s streams", "JDK sockets"),
        row(Kind.SOCKETS, "socket factories", "JDK sockets"),
        row(Kind.RMI, "RMI", "JDK sockets"),
        row(Kind.GRPC, "gRPC", "grpc-netty"),
        row(Kind.CORBA, "CORBA", "JacORB on TCP"),
        new Row(
            "survey-relay",
            Integer.MAX_VALUE,
            List.of(SurveyRows::relay, SurveyRows::socat),
            targets(Kind.STREAMS, "`" + RELAY + "`", RELAY, SOCAT, 2)));
  }

  private static Row row(Kind kind, String what, String peer) {
    List<Target> targets = new ArrayList<>(targets(kind, what + " on `shm`", "shm", peer, 1));
    targets.addAll(targets(kind, what + " on `tcp`", "tcp", peer, 1.25));
    return new Row(
        "survey-" + kind.name().toLowerCase(Locale.ROOT),
        Integer.MAX_VALUE,
        List.of(
            probe(kind, "shm", "shm"),
            probe(kind, SurveyWorker.STOCK, peer),
            probe(kind, "tcp", "tcp")),
        targets);
  }

  private static List<Target> targets(
      Kind kind, String what, String own, String peer, double limit) {
    return Stream.concat(
            Stream.of(SurveyWorker.FIRST_SECOND), kind.loads().stream().map(Load::describe))
        .map(
            load ->
                new Target(
                    what + ", " + load,
                    "µs",
                    series(own, load),
                    series(peer, load),
                    AT_MOST,
                    limit))
        .toList();
  }

  private static String series(String contender, String load) {
    return contender + Samples.PART + load;
  }

  private static Probe probe(Kind kind, String transport, String contender) {
    return stage -> {
      List<String> command = worker(stage, kind, transport);
      try (ChildProcess server = start(stage, command, Worker.SERVE)) {
        return figures(stage, command, server.firstLine(), contender);
      }
    };
  }

  private static Map<String, Double> relay(BenchEnvironment stage)
      throws IOException, InterruptedException {
    var address = new InetSocketAddress(InetAddress.getLoopbackAddress(), NativePeers.freePort());
    Authority authority = Authority.create(List.of(address));
    String own = save(stage, authority.rendezvousTicket().encode());
    String ticket = authority.invite(Grid.SITE, "*", Duration.ofDays(1), List.of(address)).encode();
    List<String> command = new ArrayList<>(List.of("env", "WEFT_TICKET=" + save(stage, ticket)));
    command.addAll(worker(stage, Kind.STREAMS, RELAY));
    try (ChildProcess rendezvous =
        stage.startWeft(
            "rendezvous", "--json", "--listen", Text.hostPort(address), "--ticket", own)) {
      rendezvous.firstLine();
      try (ChildProcess server = start(stage, command, Worker.SERVE)) {
        return figures(stage, command, server.firstLine(), RELAY);
      }
    }
  }

  private static Map<String, Double> socat(BenchEnvironment stage)
      throws IOException, InterruptedException {
    List<String> command = worker(stage, Kind.STREAMS, SurveyWorker.STOCK);
    try (ChildProcess server = start(stage, command, Worker.SERVE)) {
      String target = server.firstLine();
      int port = NativePeers.freePort();
      String relay =
          "socat -b65536 TCP-LISTEN:%s,bind=127.0.0.1,fork,nodelay,backlog=128 TCP:127.0.0.1:%s,nodelay"
              .formatted(port, target);
      try (ChildProcess socat = stage.start(NativePeers.words(relay))) {
        socat.await("listen", () -> NativePeers.listening(port));
        return figures(stage, command, "" + port, SOCAT);
      }
    }
  }

  private static String save(BenchEnvironment stage, String ticket) throws IOException {
    Path file = Files.writeString(stage.newFolder().resolve("ticket"), ticket);
    return SecretFiles.restrict(file).toString();
  }

  private static List<String> worker(BenchEnvironment stage, Kind kind, String transport) {
    List<String> command = stage.javaRunning(SurveyWorker.class);
    command.addAll(List.of(kind.name(), transport, String.valueOf(stage.quick())));
    return command;
  }

  private static ChildProcess start(BenchEnvironment stage, List<String> worker, String address)
      throws IOException {
    return stage.start(Stream.concat(worker.stream(), Stream.of(address)).toList());
  }

  private static Map<String, Double> figures(
      BenchEnvironment stage, List<String> worker, String address, String contender)
      throws IOException, InterruptedException {
    Map<String, Double> figures = new HashMap<>();
    try (ChildProcess client = start(stage, worker, address)) {
      for (String line : client.finish().lines().toList()) {
        String[] words = line.split(" ", 2);
        figures.put(series(contender, words[1]), Double.parseDouble(words[0]));
      }
    }
    return figures;
  }
}
