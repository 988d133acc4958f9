package io.weft.cli;

import io.weft.Attempt;
import io.weft.Choice;
import io.weft.ConfigException;
import io.weft.Connection;
import io.weft.Node;
import io.weft.NodeName;
import io.weft.cli.agent.Connector;
import io.weft.cli.measure.Echo;
import io.weft.cli.shell.Terminal;
import io.weft.cli.shell.Units;
import io.weft.internal.text.Json;
import io.weft.internal.text.Text;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    description = {
      "Connect to nodes, and show the path and the round trip.",
      "Every node answers. It shows the path that is finally selected, and the time that the first connection took. With --verbose it also shows the stacks that were not selected."
    },
    footer = {
      "  weft ping solver.lyon",
      "  weft ping solver viewer.paris --wait 30s --json",
      "  weft ping solver --assembly tls/relay"
    })
final class PingCommand extends Subcommand implements Subcommand.Connecting {
  private static final int ROUND_TRIPS = 9;
  private static final Duration READ_TIMEOUT = Duration.ofSeconds(10);

  @Parameters(paramLabel = "NODE", arity = "1..*", description = "NAME.SITE, or NAME in this site.")
  List<String> peers = new ArrayList<>();

  @Mixin JoinOptions options = new JoinOptions();
  @Mixin JsonOption json = new JsonOption();

  @Override
  boolean takePlain(List<String> args) {
    return areOperands(args) && peers.addAll(args);
  }

  @Override
  int run() throws IOException {
    peers.forEach(JoinOptions::checkPeer);
    int status = DONE;
    try (Connector node = options.connector()) {
      String site = NodeName.parse(node.name()).site();
      for (String given : peers) {
        String peer = NodeName.parse(given, site).toString();
        try {
          ping(node, peer);
        } catch (ConfigException e) {
          throw e;
        } catch (IOException e) {
          reportFailure(peer, e);
          status = FAILED;
        }
      }
    }
    return status;
  }

  private void ping(Connector node, String peer) throws IOException {
    long start = System.nanoTime();
    try (Connection first = node.connect(peer, Node.PING_SERVICE)) {
      long connectNanos = System.nanoTime() - start;
      Choice choice = first.settled().join();
      if (choice.assembly().equals(first.assembly())
          && choice.controlAssembly().equals(first.controlAssembly())) {
        report(first, (double) connectNanos, roundTripNanos(first));
        return;
      }
      try (Connection better = node.connect(peer, Node.PING_SERVICE)) {
        report(better, (double) connectNanos, roundTripNanos(better));
      }
    }
  }

  private static double roundTripNanos(Connection connection) throws IOException {
    connection.setReadTimeout(READ_TIMEOUT);
    Echo echo = new Echo(connection);
    long[] trips = new long[ROUND_TRIPS];
    for (int i = 0; i < trips.length; i++) {
      trips[i] = echo.roundTripNanos(i);
    }
    Arrays.sort(trips);
    return (double) trips[trips.length / 2];
  }

  private void report(Connection connection, double connectNanos, double tripNanos) {
    if (json.enabled) {
      new Json()
          .put("node", connection.peer())
          .put("ok", true)
          .put("assembly", connection.assembly())
          .put("control", connection.controlAssembly())
          .put("connect_ms", connectNanos / 1e6)
          .put("rtt_us", tripNanos / 1e3)
          .print();
    } else {
      Terminal.result(
          "%s: %s (control %s), connect %s, round trip %s"
              .formatted(
                  connection.peer(),
                  connection.assembly(),
                  connection.controlAssembly(),
                  Units.time(connectNanos),
                  Units.time(tripNanos)));
    }
    if (verbose) {
      for (Attempt loser : connection.losers()) {
        String time = Units.time(loser.time());
        Terminal.note("  " + loser.assembly() + " lost after " + time + ": " + loser.reason());
      }
    }
  }

  private void reportFailure(String peer, IOException failure) {
    String reason = Text.reason(failure);
    if (json.enabled) {
      new Json()
          .put("node", peer)
          .put("ok", false)
          .put("assembly", null)
          .put("control", null)
          .put("connect_ms", null)
          .put("rtt_us", null)
          .put("error", reason)
          .print();
    }
    Terminal.error(reason.contains(peer) ? reason : peer + ": " + reason);
  }
}
