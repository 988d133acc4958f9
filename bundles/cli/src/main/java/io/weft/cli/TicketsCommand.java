package io.weft.cli;

import io.weft.authority.Authority;
import io.weft.authority.TicketRecord;
import io.weft.cli.shell.TextTable;
import io.weft.internal.text.Json;
import io.weft.trust.Grant;
import io.weft.trust.Ticket;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    description = {
      "List the tickets that a grid has issued.",
      "Each is valid, expiring, expired or revoked. Derived tickets leave no record."
    },
    footer = {"  weft tickets --grid grid", "  weft tickets --grid grid --json"})
final class TicketsCommand extends Subcommand {
  @Option(
      names = "--grid",
      paramLabel = "DIR",
      required = true,
      description = "The folder that 'weft init' made.")
  Path grid = Path.of("");

  @Mixin JsonOption json = new JsonOption();

  @Override
  int run() throws IOException {
    TextTable table =
        new TextTable("ID", "ROLE", "SITE", "NAMES", "OWNER", "ISSUED", "EXPIRES", "STATE");
    for (TicketRecord ticket : Authority.open(grid).revoker().issued()) {
      Grant grant = ticket.grant();
      if (json.enabled) {
        new Json()
            .put("id", ticket.id())
            .put("role", grant.role().word())
            .put("site", grant.site())
            .put("names", grant.names())
            .put("owner", ticket.owner())
            .put("issued", ticket.issued())
            .put("expires", ticket.expires())
            .put("state", state(ticket))
            .put("revoked", ticket.revoked().orElse(null))
            .print();
      } else {
        table.add(
            ticket.id(),
            grant.role().word(),
            grant.site(),
            grant.names(),
            ticket.owner(),
            ticket.issued().toString(),
            ticket.expires().toString(),
            state(ticket));
      }
    }
    if (!json.enabled) {
      table.print();
    }
    return DONE;
  }

  private static String state(TicketRecord ticket) {
    if (ticket.revoked().isPresent()) {
      return "revoked";
    }
    Instant now = Instant.now();
    if (now.isAfter(ticket.expires())) {
      return "expired";
    }
    return Ticket.endsSoon(ticket.issued(), ticket.expires(), now) ? "expiring" : "valid";
  }
}
