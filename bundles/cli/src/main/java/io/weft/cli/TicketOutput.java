package io.weft.cli;

import io.weft.cli.shell.Terminal;
import io.weft.internal.files.SecretFiles;
import io.weft.internal.text.Json;
import io.weft.trust.Credential;
import io.weft.trust.Role;
import io.weft.trust.Ticket;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Prints a new ticket. */
final class TicketOutput {
  private TicketOutput() {}

  static void print(Ticket ticket, JsonOption json) {
    Credential credential = ticket.credential();
    protectOutput();
    if (json.enabled) {
      new Json()
          .putSecret("ticket", ticket.encode())
          .put("id", credential.id())
          .put("site", credential.site())
          .put("names", credential.names())
          .put("expires", credential.expires())
          .print();
      return;
    }
    // Terminal would redact it.
    System.out.println(ticket.encode());
    if (System.out.checkError()) {
      return; // Main reports it.
    }
    Terminal.note(
        credential.role() == Role.RENDEZVOUS
            ? credential + " lasts until " + credential.expires()
            : "ticket %s admits %s.%s until %s"
                .formatted(
                    credential.id(), credential.names(), credential.site(), credential.expires()));
  }

  /** The shell makes the file of {@code > FILE} readable by all, under the usual umask. */
  private static void protectOutput() {
    Path output = Path.of("/dev/stdout");
    try {
      if (Files.isRegularFile(output) && Files.size(output) == 0) {
        SecretFiles.restrict(output);
      }
    } catch (IOException | UnsupportedOperationException e) {
      Terminal.note("warning: others may be able to read the ticket's file: chmod 600 it");
    }
  }
}
