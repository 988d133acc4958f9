package io.weft.bench;

import static io.weft.bench.Row.Bound.AT_MOST;

import io.weft.bench.Row.Target;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/**
 * The rows of virtual sockets and RMI. In each, two contenders take turns between two processes.
 */
final class SocketRows {
  private static final int ROUNDS = 5;
  private static final String WEFT = "Weft";
  private static final String TCP = "loopback TCP";
  private static final String ADDED = "added";
  private static final int WARM_TURNS = 40;
  private static final int TURNS = 20;
  private static final long TURN_NANOS = 50_000_000;
  private static final int CALLS_PER_LOOK = 100;

  /** One round trip. */
  interface Call {
    void run() throws IOException;
  }

  private SocketRows() {}

  static List<Row> rows() {
    return List.of(
        new Row(
            "sockets",
            ROUNDS,
            List.of(
                stage -> {
                  double[] trips = run(stage, SocketWorker.class);
                  double socket = trips[0] / 2;
                  double bare = trips[1] / 2;
                  return Map.of("socket", socket, "Connection", bare, ADDED, socket - bare);
                }),
            List.of(
                new Target(
                    "added to `Connection` on `shm`, 8 B, one way",
                    "µs",
                    ADDED,
                    null,
                    AT_MOST,
                    0.2))),
        new Row(
            "rmi",
            ROUNDS,
            List.of(
                stage -> {
                  double[] calls = run(stage, RmiWorker.class);
                  return Map.of(WEFT, calls[0], TCP, calls[1]);
                }),
            List.of(new Target("RMI call on `shm`", "µs", WEFT, TCP, AT_MOST, 0.6))));
  }

  private static double[] run(BenchEnvironment stage, Class<?> worker)
      throws IOException, InterruptedException {
    try (ChildProcess server = start(stage, worker, stage.cores().server(), Worker.SERVE);
        ChildProcess client = start(stage, worker, stage.cores().client(), server.firstLine())) {
      return client.finish().lines().mapToDouble(Double::parseDouble).toArray();
    }
  }

  private static ChildProcess start(BenchEnvironment stage, Class<?> worker, int core, String peer)
      throws IOException {
    List<String> command = stage.javaRunning(worker);
    command.addAll(List.of("" + core, "" + stage.quick(), peer));
    return stage.start(command);
  }

  /** Prints the median, over its turns, of the microseconds that each call takes. */
  static void compare(boolean quick, Call... calls) throws IOException {
    int hurry = quick ? 10 : 1;
    double[][] micros = new double[calls.length][TURNS / hurry];
    for (int turn = -WARM_TURNS / hurry; turn < TURNS / hurry; turn++) {
      for (int i = 0; i < calls.length; i++) {
        micros[i][Math.max(0, turn)] = turn(calls[i]);
      }
    }
    Arrays.stream(micros).map(Samples::median).forEach(System.out::println);
  }

  private static double turn(Call call) throws IOException {
    long start = System.nanoTime();
    long count = 0;
    long spent;
    do {
      for (int i = 0; i < CALLS_PER_LOOK; i++, count++) {
        call.run();
      }
      spent = System.nanoTime() - start;
    } while (spent < TURN_NANOS);
    return spent / 1000.0 / count;
  }
}
