package io.weft.sites;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.rendezvous.Rendezvous;
import io.weft.trust.Ticket;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetSocketAddress;
import java.util.stream.Stream;

/** A rendezvous that reads its ticket, and then answers every line with its counters. */
final class RendezvousAgent {
  private RendezvousAgent() {}

  /** Takes the port. */
  public static void main(String[] args) throws IOException {
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    InetSocketAddress everywhere = new InetSocketAddress(Integer.parseInt(args[0]));
    try (Rendezvous server = Rendezvous.start(Ticket.load(input.readLine()), everywhere)) {
      do {
        Rendezvous.Counters now = server.counters();
        System.out.printf(
            "%s %s %s %s %s%n",
            now.nodes(),
            now.routedMessages(),
            now.relayedLinks(),
            now.relayedBytes(),
            now.refusals());
      } while (input.readLine() != null);
    }
  }

  static Rendezvous.Counters parse(String line) {
    long[] values = Stream.of(line.split(" ", -1)).mapToLong(Long::parseLong).toArray();
    return new Rendezvous.Counters((int) values[0], values[1], values[2], values[3], values[4]);
  }
}
