package io.weft.cli;

import io.weft.ConfigException;
import io.weft.Connection;
import io.weft.Node;
import io.weft.cli.agent.Connector;
import io.weft.cli.measure.PerfClient;
import io.weft.cli.shell.Terminal;
import io.weft.cli.shell.Units;
import io.weft.internal.text.Json;
import io.weft.spi.Quantities;
import java.io.IOException;
import java.time.Duration;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description = {
      "Measure latency and throughput to a 'weft node'.",
      "Latency is half of the median round trip of 8 bytes. Throughput is that of random bytes,"
          + " sent from this node."
    },
    footer = {"  weft perf solver.lyon", "  weft perf solver --assembly tls/tcp --time 5s --json"})
final class PerfCommand extends Subcommand implements Subcommand.Joining {
  private static final int MAX_WRITE_BYTES = 16 << 20;

  @Parameters(paramLabel = "NODE", description = "NAME.SITE, or NAME in this site.")
  String peer = "";

  @Option(
      names = "--time",
      paramLabel = "TIME",
      description = "How long each of the two measurements takes, up to 60s. Default: 2s.")
  Duration time = Duration.ofSeconds(2);

  @Option(
      names = "--size",
      paramLabel = "BYTES",
      description = "The size of each write for throughput, up to 16m. Default: 1m.")
  String size = "1m";

  @Mixin JoinOptions options = new JoinOptions();
  @Mixin JsonOption json = new JsonOption();

  @Override
  int run() throws IOException {
    JoinOptions.checkPeer(peer);
    long writeSize = Quantities.size(size);
    if (writeSize < 1 || writeSize > MAX_WRITE_BYTES) {
      throw new ConfigException("--size is " + size + ": expected 1 to 16m");
    }
    PerfClient.checkTime(time);
    try (Node node = options.join();
        Connection connection =
            JoinOptions.connect(
                Connector.of(node),
                peer,
                PerfClient.SERVICE,
                "only 'weft node' and 'weft up' answer perf")) {
      PerfClient perf = new PerfClient(connection);
      double latency = perf.latencyNanos(time);
      report(connection, latency, perf.bytesPerSecond(time, (int) writeSize));
    }
    return DONE;
  }

  private void report(Connection connection, double latencyNanos, double bytesPerSecond) {
    if (json.enabled) {
      new Json()
          .put("node", connection.peer())
          .put("assembly", connection.assembly())
          .put("latency_us", latencyNanos / 1e3)
          .put("throughput_mb_s", bytesPerSecond / 1e6)
          .print();
    } else {
      Terminal.result(
          "%s: %s, latency %s one way, throughput %s"
              .formatted(
                  connection.peer(),
                  connection.assembly(),
                  Units.time(latencyNanos),
                  Units.rate(bytesPerSecond)));
    }
  }
}
