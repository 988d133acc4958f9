package io.weft.bench;

import static io.weft.bench.Row.Bound.AT_LEAST;
import static io.weft.bench.Row.Bound.AT_MOST;

import io.weft.bench.Row.Bound;
import io.weft.bench.Row.Probe;
import io.weft.bench.Row.Target;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** gRPC over Weft beside stock grpc-netty on loopback TCP. */
final class GrpcRows {
  private static final int ROUNDS = 3;

  private GrpcRows() {}

  static List<Row> rows() {
    List<Target> targets = new ArrayList<>(targets("shm", 0.6, 1.5));
    targets.addAll(targets("tcp", 1.15, 0.85));
    List<Probe> probes = Stream.of("shm", GrpcWorker.STOCK, "tcp").map(GrpcRows::probe).toList();
    return List.of(new Row("grpc", ROUNDS, probes, targets));
  }

  private static List<Target> targets(String assembly, double latency, double rate) {
    return List.of(
        target(assembly, GrpcWorker.ASYNC, "µs", AT_MOST, latency),
        target(assembly, GrpcWorker.BLOCKING, "µs", AT_MOST, latency),
        target(assembly, GrpcWorker.STREAM, "GB/s", AT_LEAST, rate));
  }

  private static Target target(
      String assembly, String work, String unit, Bound bound, double limit) {
    return new Target(
        "gRPC on `" + assembly + "`, " + work,
        unit,
        series(assembly, work),
        series(GrpcWorker.STOCK, work),
        bound,
        limit);
  }

  private static String series(String transport, String work) {
    return transport + ", " + work;
  }

  private static Probe probe(String transport) {
    return stage -> {
      try (ChildProcess server = start(stage, transport, Worker.SERVE);
          ChildProcess client = start(stage, transport, server.firstLine())) {
        Map<String, Double> figures = new HashMap<>();
        for (String line : client.finish().lines().toList()) {
          String[] words = line.split(" ", 2);
          figures.put(series(transport, words[1]), Double.parseDouble(words[0]));
        }
        return figures;
      }
    };
  }

  private static ChildProcess start(BenchEnvironment stage, String transport, String address)
      throws IOException {
    List<String> command = stage.javaRunning(GrpcWorker.class);
    command.addAll(List.of(transport, Boolean.toString(stage.quick()), address));
    return stage.start(command);
  }
}
