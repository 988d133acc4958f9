package io.weft.sites;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.Engine;
import io.weft.NodeConfig;
import io.weft.Weft;
import io.weft.launcher.FelixLauncher;
import io.weft.rendezvous.Rendezvous;
import io.weft.spi.Launcher;
import io.weft.trust.HostPortParser;
import io.weft.trust.Ticket;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetSocketAddress;
import java.util.stream.Stream;

/** The process behind a {@link LabServer}. It answers every line with its counters. */
final class RendezvousAgent {
  private RendezvousAgent() {}

  /** Takes the port and the peers. Its ticket and its way out are in the usual variables. */
  public static void main(String[] args) throws IOException {
    NodeConfig config = Weft.builder().config();
    InetSocketAddress everywhere = new InetSocketAddress(Integer.parseInt(args[0]));
    try (Rendezvous server = Rendezvous.start(Ticket.load(config.ticket()), everywhere)) {
      if (args.length == 1) {
        report(server);
        return;
      }
      try (Launcher.Lease lease = new FelixLauncher().launch(config.plugins());
          Engine.WayOut way = lease.engine().wayOut(config)) {
        Stream.of(args)
            .skip(1)
            .forEach(peer -> server.peerWith(HostPortParser.parse(peer), way::dial));
        report(server);
      }
    }
  }

  private static void report(Rendezvous server) throws IOException {
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    while (input.readLine() != null) {
      Rendezvous.Counters now = server.counters();
      System.out.printf(
          "%s %s %s %s %s %s %s%n",
          now.nodes(),
          now.routedMessages(),
          now.relayedLinks(),
          now.relayedBytes(),
          now.refusals(),
          server.reach().servers(),
          server.reach().nodes());
    }
  }
}
