package io.weft.cli;

import io.weft.ConfigException;
import io.weft.Weft;
import io.weft.trust.Ticket;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The {@code --ticket} option. */
final class TicketOption {
  @Option(
      names = "--ticket",
      paramLabel = "FILE",
      order = 50,
      description = "The ticket. Default: WEFT_TICKET, else the file%n~/.config/weft/ticket.")
  @Nullable String given;

  Ticket load() throws ConfigException {
    return Ticket.load(given != null ? given : Weft.builder().config().ticket());
  }
}
