package io.weft.runtime;

import io.weft.bootstrap.BootstrapMessage;
import io.weft.bootstrap.NameClaim;
import io.weft.trust.Credential;
import io.weft.trust.Renewal;
import io.weft.trust.Ticket;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * What a node and its rendezvous tell each other of revoked and renewed tickets, during one
 * registration. For one thread at a time.
 */
final class ServerTalk {
  private final LocalNode local;
  private final Credential server;
  private final ListExchange lists;
  private final NameClaim claim;
  private Ticket shown;

  ServerTalk(LocalNode local, Ticket shown, Credential server, long attempt) {
    this.local = local;
    this.shown = shown;
    this.server = server;
    this.lists = new ListExchange(local.keyring());
    this.claim = new NameClaim(local.name(), local.incarnation(), attempt, server.site());
  }

  BootstrapMessage.Register register() {
    return claim.register(shown);
  }

  void receive(BootstrapMessage.Revoked revoked) {
    lists.receive(revoked.list());
  }

  /** Returns what to send now. A new ticket goes first, since a list may revoke the old one. */
  List<BootstrapMessage> news() {
    List<BootstrapMessage> news = new ArrayList<>();
    Ticket present = local.ticket();
    if (!present.equals(shown)) {
      shown = present;
      byte[] binding = Renewal.binding(server, local.name(), local.incarnation());
      news.add(new BootstrapMessage.Renew(Renewal.of(present, binding), claim.sign(present)));
    }
    lists.unsent().forEach(list -> news.add(new BootstrapMessage.Revoked(list)));
    return news;
  }

  /** Throws if the ticket that the server showed has ended. Rejoining finds any new one. */
  void checkServer() throws IOException {
    if (Instant.now().isAfter(server.expires())) {
      throw new IOException("the ticket that it showed expired at " + server.expires());
    }
    Optional<String> revoked = local.keyring().revocations().whyRevoked(server);
    if (revoked.isPresent()) {
      throw new IOException("its " + revoked.get());
    }
  }
}
