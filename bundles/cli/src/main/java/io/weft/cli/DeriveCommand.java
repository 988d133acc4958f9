package io.weft.cli;

import io.weft.authority.Derivation;
import io.weft.trust.Ticket;
import java.io.IOException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    description = {
      "Print a narrower, shorter-lived ticket, derived from your own.",
      "It needs neither the grid's folder nor the network, and writes no file."
    },
    footer = "  WEFT_TICKET=$(weft derive --names 'job7-*' --expires 2h) weft node")
final class DeriveCommand extends Subcommand {
  @Option(
      names = "--names",
      paramLabel = "GLOB",
      description = "The names that its holders may take. Default: all that the ticket allows.")
  @Nullable String names;

  @Option(
      names = "--expires",
      paramLabel = "TIME",
      description = "Its lifetime, capped at that of the parent ticket. Default: 1d.")
  Duration lifetime = Duration.ofDays(1);

  @Mixin TicketOption ticket = new TicketOption();
  @Mixin JsonOption json = new JsonOption();

  @Override
  int run() throws IOException {
    Ticket parent = ticket.load();
    TicketOutput.print(
        Derivation.derive(parent, names != null ? names : parent.credential().names(), lifetime),
        json);
    return DONE;
  }
}
