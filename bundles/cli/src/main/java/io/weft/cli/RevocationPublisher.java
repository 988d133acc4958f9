package io.weft.cli;

import io.weft.Engine;
import io.weft.NodeBuilder;
import io.weft.Weft;
import io.weft.cli.shell.Terminal;
import io.weft.internal.text.Text;
import io.weft.rendezvous.RevocationReceipt;
import io.weft.spi.Launcher;
import io.weft.trust.RevocationList;
import io.weft.trust.Ticket;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Sends a revocation list to each rendezvous, through the same gateways that a node would use. */
final class RevocationPublisher {
  /** Returns the list to send, given the one that a server held. */
  interface Merger {
    RevocationList merge(RevocationList held) throws IOException;
  }

  /**
   * The last list that was sent, and what became of it.
   *
   * @param reached the servers that have taken it
   * @param failures for each server that has not accepted it or not stored it, the reason
   */
  record Outcome(RevocationList list, List<String> reached, Map<String, String> failures) {}

  @Option(
      names = "--rendezvous",
      paramLabel = "HOST:PORT",
      split = ",",
      order = 51,
      description = "Where to publish. Default: the addresses of the grid or the ticket.")
  List<InetSocketAddress> addresses = new ArrayList<>();

  @Option(
      names = "--site-file",
      paramLabel = "FILE",
      order = 52,
      description =
          "A site file that sets a proxy or SSH host to connect through. Default: WEFT_SITE_FILE.")
  @Nullable Path siteFile;

  @Option(
      names = "--ssh",
      paramLabel = "HOST",
      order = 53,
      description = "Connect through this SSH host, as in me@login. Default: WEFT_SSH.")
  @Nullable String ssh;

  Outcome publish(RevocationList first, Ticket ticket, Merger merger) throws IOException {
    NodeBuilder builder = Weft.builder().ticket(ticket.encode());
    Optional.ofNullable(siteFile).ifPresent(builder::siteFile);
    Optional.ofNullable(ssh).ifPresent(builder::ssh);
    try (Launcher.Lease lease = new PluginsOption().launch();
        Engine.WayOut way = lease.engine().wayOut(builder.config())) {
      List<InetSocketAddress> servers = addresses.isEmpty() ? ticket.rendezvous() : addresses;
      RevocationList list = first;
      // Each server can force one merge, after which those before it need the merged list too.
      for (int round = 0; round <= servers.size(); round++) {
        Outcome outcome = sendToEach(list, ticket, servers, way, merger);
        if (outcome.list().equals(list)) {
          return outcome;
        }
        list = outcome.list();
      }
      throw new IOException("the servers' lists keep changing; run this command again");
    }
  }

  /** Stops at a server whose list has to be merged, and then returns the merged one. */
  private static Outcome sendToEach(
      RevocationList list,
      Ticket ticket,
      List<InetSocketAddress> servers,
      Engine.WayOut way,
      Merger merger) {
    List<String> reached = new ArrayList<>();
    Map<String, String> failures = new LinkedHashMap<>();
    for (InetSocketAddress address : servers) {
      String where = Text.hostPort(address);
      try {
        RevocationReceipt receipt = RevocationReceipt.send(list, ticket, address, way::dial);
        RevocationList merged =
            receipt.before().isPresent() ? merger.merge(receipt.before().get()) : list;
        if (!merged.equals(list)) {
          Terminal.note(
              "the rendezvous at "
                  + where
                  + " had a list from another copy of the grid's folder; they are merged");
          return new Outcome(merged, List.of(), Map.of());
        }
        reached.add(where);
        receipt
            .problem()
            .ifPresent(why -> failures.put(where, "will lose it when it restarts: " + why));
      } catch (IOException e) {
        failures.put(where, "has not accepted it: " + Text.reason(e));
      }
    }
    return new Outcome(list, reached, failures);
  }
}
