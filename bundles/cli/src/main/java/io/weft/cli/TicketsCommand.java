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
    for (TicketRecord one : Authority.open(grid).revoker().issued()) {
      Grant grant = one.grant();
      if (json.enabled) {
        new Json()
            .put("id", one.id())
            .put("role", grant.role().word())
            .put("site", grant.site())
            .put("names", grant.names())
            .put("owner", one.owner())
            .put("issued", one.issued())
            .put("expires", one.expires())
            .put("state", state(one))
            .put("revoked", one.revoked().orElse(null))
            .print();
      } else {
        table.add(
            one.id(),
            grant.role().word(),
            grant.site(),
            grant.names(),
            one.owner(),
            one.issued().toString(),
            one.expires().toString(),
            state(one));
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
