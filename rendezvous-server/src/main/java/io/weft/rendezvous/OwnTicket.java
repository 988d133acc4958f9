package io.weft.rendezvous;

import static io.weft.rendezvous.ServerLog.LOG;

import io.weft.ConfigException;
import io.weft.trust.Keyring;
import io.weft.trust.Ticket;

/** Checks a replacement for the server's own ticket, and announces and logs the renewal. */
record OwnTicket(Keyring keyring, Directory directory, EventLog log) implements Keyring.Listener {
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
  public void renewed(String news) {
    directory.announceTicket();
    log.event(news);
  }

  @Override
  public void warn(String warning) {
    LOG.warn(warning);
  }
}
