package io.weft.cli;

import io.weft.Engine;
import io.weft.NodeBuilder;
import io.weft.Weft;
import io.weft.cli.shell.Terminal;
import io.weft.rendezvous.Publication;
import io.weft.spi.Launcher;
import io.weft.support.Text;
import io.weft.trust.Endpoints;
import io.weft.trust.RevocationList;
import io.weft.trust.Ticket;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Takes a revocation list to each rendezvous, by the way out that a node would use. */
final class Publisher {
  /** Returns the list to send, given the one that a server held. */
  interface Rival {
    RevocationList answer(RevocationList held) throws IOException;
  }

  /** The last list that was sent, and the servers that have taken a list. */
  record Outcome(RevocationList list, List<String> reached) {}

  @Option(
      names = "--rendezvous",
      paramLabel = "HOST:PORT",
      split = ",",
      order = 51,
      description = "Where to publish. Default: the addresses of the grid or the ticket.")
  List<String> rendezvous = new ArrayList<>();

  @Option(
      names = "--site-file",
      paramLabel = "FILE",
      order = 52,
      description = "Settings with a proxy or SSH host on the way there. Default: WEFT_SITE_FILE.")
  @Nullable Path siteFile;

  @Option(
      names = "--ssh",
      paramLabel = "HOST",
      order = 53,
      description = "Get there through this SSH host, as in me@login. Default: WEFT_SSH.")
  @Nullable String ssh;

  /** Returns the addresses that were given, which may be none. */
  List<InetSocketAddress> addresses() {
    return rendezvous.stream().map(Endpoints::parse).toList();
  }

  Outcome publish(
      RevocationList first, Ticket ticket, List<InetSocketAddress> addresses, Rival rival)
      throws IOException {
    NodeBuilder builder = Weft.builder().ticket(ticket.encode());
    Optional.ofNullable(siteFile).ifPresent(builder::siteFile);
    Optional.ofNullable(ssh).ifPresent(builder::ssh);
    RevocationList list = first;
    List<String> reached = new ArrayList<>();
    try (Launcher.Lease lease = new PluginsOption().launch();
        Engine.WayOut way = lease.engine().wayOut(builder.config())) {
      for (InetSocketAddress address : addresses.isEmpty() ? ticket.rendezvous() : addresses) {
        String where = Text.hostPort(address);
        try {
          Publication answer = Publication.send(list, ticket, address, way::dial);
          RevocationList better =
              answer.before().isPresent() ? rival.answer(answer.before().get()) : list;
          if (!better.equals(list)) {
            Terminal.note(
                "the rendezvous at "
                    + where
                    + " had a list from another copy of the grid's folder; they are merged");
            list = better;
            answer = Publication.send(list, ticket, address, way::dial);
          }
          answer
              .problem()
              .ifPresent(
                  problem ->
                      Terminal.note(
                          "warning: the rendezvous at "
                              + where
                              + " will forget the list when it restarts: "
                              + problem));
          reached.add(where);
        } catch (IOException e) {
          Terminal.note("warning: cannot publish at " + where + ": " + Text.reason(e));
        }
      }
    }
    return new Outcome(list, reached);
  }
}
