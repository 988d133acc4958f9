package io.weft.rendezvous;

import static io.weft.rendezvous.connection.EventLog.LOG;

import io.weft.ConfigException;
import io.weft.rendezvous.connection.EventLog;
import io.weft.rendezvous.federation.Directory;
import io.weft.trust.Keyring;
import io.weft.trust.Ticket;

/** Checks a replacement for the server's own ticket, and announces and logs the renewal. */
record TicketRenewalListener(Keyring keyring, Directory directory, EventLog log)
    implements Keyring.Listener {
  @Override
  public void check(Ticket replacement) throws ConfigException {
    String site = keyring.ticket().credential().site();
    if (!replacement.credential().serves(site)) {
      throw new ConfigException(
          "the new %s would turn away nodes that are served now; restart to narrow it"
              .formatted(replacement));
    }
  }

  @Override
  public void renewed(String message) {
    directory.announceTicket();
    log.event(message);
  }

  @Override
  public void warn(String warning) {
    LOG.warn(warning);
  }
}
