package io.weft.cli;

import io.weft.ConfigException;
import io.weft.authority.Authority;
import io.weft.trust.Ticket;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description = {
      "Print a ticket with which the nodes of a site join.",
      "A ticket is a secret. If the output is a new file, only its owner can read it."
    },
    footer = {
      "  weft invite lyon --grid grid --owner alice > alice.ticket",
      "  weft invite lyon --grid grid --names 'job7-*' --expires 12h",
      "  weft invite lyon --grid grid --server > lyon-server.ticket"
    })
final class InviteCommand extends Subcommand {
  @Parameters(paramLabel = "SITE", description = "The site that its holders belong to.")
  String site = "";

  @Option(
      names = "--grid",
      paramLabel = "DIR",
      required = true,
      description = "The folder that 'weft init' made.")
  Path grid = Path.of("");

  @Option(
      names = "--names",
      paramLabel = "GLOB",
      description = "The names that its holders may take. Default: *.")
  String names = "*";

  @Option(
      names = "--owner",
      paramLabel = "NAME",
      description =
          "The person whose ticket it is. Nodes of one owner may connect to each other across"
              + " sites. Default: the ticket's ID.")
  @Nullable String owner;

  @Option(names = "--expires", paramLabel = "TIME", description = "Its lifetime. Default: 365d.")
  Duration lifetime = Duration.ofDays(365);

  @Option(
      names = "--rendezvous",
      paramLabel = "HOST:PORT",
      split = ",",
      description = "Where this site reaches the rendezvous. Default: as given to 'weft init'.")
  List<InetSocketAddress> addresses = new ArrayList<>();

  @Option(
      names = "--server",
      description =
          "Make a ticket for an additional rendezvous that serves SITE, or every site if SITE is '*'.")
  boolean server;

  @Mixin JsonOption json = new JsonOption();

  @Override
  int run() throws IOException {
    TicketOutput.print(issue(), json);
    return DONE;
  }

  private Ticket issue() throws IOException {
    if (!server) {
      return Authority.open(grid).invite(site, names, owner, lifetime, addresses);
    }
    if (!names.equals("*") || owner != null || !addresses.isEmpty()) {
      throw new ConfigException(
          "--names, --owner and --rendezvous are for the tickets of nodes: leave them out, and give the server its peers with `weft rendezvous --peer`");
    }
    return Authority.open(grid).inviteServer(site, lifetime);
  }
}
