package io.weft.bench;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** UCX, libfabric and iperf3, with each end on the core that Weft's has. */
final class NativePeers {
  private static final String LOOPBACK = "127.0.0.1";

  // Columns of ucx_perftest's last line. Both are means over the whole run.
  private static final int ONE_WAY_MICROS = 3;
  private static final int MEBIBYTES_PER_SECOND = 5;

  private static final Pattern UCX_RESULT = Pattern.compile("(?m)^\\s*(\\d+(,[\\d.]+){7})\\s*$");
  private static final Pattern PINGPONG_MEGABYTES_PER_SECOND =
      Pattern.compile("(?m)^.*\\ds\\s+([\\d.]+)\\s");
  private static final Pattern IPERF_RESULT =
      Pattern.compile("\"sum_received\"[^}]*\"bits_per_second\":\\s*([\\d.eE+]+)");

  private NativePeers() {}

  /** Returns the mean of half a round trip of 8 bytes, in µs. */
  static double ucxLatency(BenchEnvironment stage, String transport)
      throws IOException, InterruptedException {
    int count = transport.equals("tcp") ? 80_000 : 2_000_000;
    return ucx(stage, transport, "tag_lat", Long.BYTES, count, ONE_WAY_MICROS);
  }

  /** Returns GB/s. */
  static double ucxBandwidth(BenchEnvironment stage, String transport)
      throws IOException, InterruptedException {
    double rate =
        ucx(stage, transport, "tag_bw", BulkTransfer.WRITE_BYTES, 10_000, MEBIBYTES_PER_SECOND);
    return rate * (1 << 20) / 1e9;
  }

  private static double ucx(
      BenchEnvironment stage, String transport, String test, int size, int fullCount, int column)
      throws IOException, InterruptedException {
    int port = freePort();
    int count = stage.quick() ? 100 : fullCount;
    Map<String, String> variables = Map.of("UCX_TLS", transport, "UCX_NET_DEVICES", "lo");
    String client =
        "ucx_perftest %s -p %s -t %s -s %s -n %s -w %s -f -v"
            .formatted(LOOPBACK, port, test, size, count, count / 10);
    String line = run(stage, variables, port, "ucx_perftest -p " + port, client, UCX_RESULT);
    return Double.parseDouble(line.split(",", -1)[column]);
  }

  /** Returns the mean of half a round trip of 8 bytes, in µs. */
  static double ofiLatency(BenchEnvironment stage) throws IOException, InterruptedException {
    return Long.BYTES / pingPong(stage, Long.BYTES, 80_000);
  }

  /** Returns GB/s. */
  static double ofiBandwidth(BenchEnvironment stage) throws IOException, InterruptedException {
    return pingPong(stage, BulkTransfer.WRITE_BYTES, 2000) / 1e3;
  }

  /** Returns MB/s. */
  private static double pingPong(BenchEnvironment stage, int size, int count)
      throws IOException, InterruptedException {
    int port = freePort();
    String command =
        "fi_pingpong -e rdm -m tagged -S %s -I %s -p tcp -d lo"
            .formatted(size, stage.quick() ? 100 : count);
    String client = command + " -P " + port + " " + LOOPBACK;
    return Double.parseDouble(
        run(stage, Map.of(), port, command + " -B " + port, client, PINGPONG_MEGABYTES_PER_SECOND));
  }

  /** Returns the GB/s that the receiver counted, in writes of 1 MiB after a second of warm-up. */
  static double iperf(BenchEnvironment stage) throws IOException, InterruptedException {
    int port = freePort();
    String server = "iperf3 -s -1 -B %s -p %s".formatted(LOOPBACK, port);
    String client =
        "iperf3 -c %s -p %s -l 1M -J %s"
            .formatted(LOOPBACK, port, stage.quick() ? "-n 32M" : "-O 1 -t 2");
    return gigabytes(run(stage, Map.of(), port, server, client, IPERF_RESULT));
  }

  /** Waits for a client of iperf3 that prints JSON, and returns the GB/s of its receiver. */
  static double iperfRate(ChildProcess client) throws IOException, InterruptedException {
    return gigabytes(figure(client, IPERF_RESULT));
  }

  private static double gigabytes(String bits) {
    return Double.parseDouble(bits) / 8e9;
  }

  private static String figure(ChildProcess client, Pattern result)
      throws IOException, InterruptedException {
    Matcher figure = result.matcher(client.finish());
    if (!figure.find()) {
      throw client.failure("printed no result");
    }
    return figure.group(1);
  }

  /** Runs a server and its client, and returns the pattern's first group in the client's output. */
  private static String run(
      BenchEnvironment stage,
      Map<String, String> variables,
      int port,
      String serverCommand,
      String clientCommand,
      Pattern result)
      throws IOException, InterruptedException {
    try (ChildProcess server =
        stage.startOn(stage.cores().server(), variables, words(serverCommand))) {
      server.await("listen", () -> listening(port));
      try (ChildProcess client =
          stage.startOn(stage.cores().client(), variables, words(clientCommand))) {
        String figure = figure(client, result);
        server.finish();
        return figure;
      }
    }
  }

  static List<String> words(String command) {
    return List.of(command.split(" ", -1));
  }

  static int freePort() throws IOException {
    try (var socket = new ServerSocket(0, 1, InetAddress.ofLiteral(LOOPBACK))) {
      return socket.getLocalPort();
    }
  }

  /** Asks the kernel, because either server would take a trial connection for its one client. */
  static boolean listening(int port) throws IOException {
    String listener = ":%04X 00000000:0000 0A".formatted(port);
    return Files.readString(Path.of("/proc/net/tcp")).contains(listener);
  }
}
