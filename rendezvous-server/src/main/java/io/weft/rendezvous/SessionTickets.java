package io.weft.rendezvous;

import io.weft.bootstrap.BootstrapMessage;
import io.weft.bootstrap.Bytes;
import io.weft.internal.text.Text;
import io.weft.trust.Credential;
import io.weft.trust.Keyring;
import io.weft.trust.Renewal;
import java.security.cert.CertificateException;
import java.util.List;

/**
 * What a registered node and its server tell each other of revoked and renewed tickets.
 *
 * @param shown the server's ticket, as the node has seen it
 */
record SessionTickets(
    Client client,
    BootstrapMessage.Register claim,
    Credential shown,
    Keyring keyring,
    Bans bans,
    Clients clients) {
  /** Checking signatures costs about as much as this many messages. */
  private static final int COST_OF_A_CHECK = 20;

  /** Returns what a message counts for against the node's rate. */
  static int cost(BootstrapMessage message) {
    return message instanceof BootstrapMessage.Revoked || message instanceof BootstrapMessage.Renew
        ? COST_OF_A_CHECK
        : 1;
  }

  List<BootstrapMessage.Revoked> lists() {
    return bans.listsForNodes();
  }

  void receive(BootstrapMessage.Revoked revoked) {
    bans.overhear(revoked.list(), false);
  }

  /** Returns the proof of this registration for other servers, which check the signature. */
  Claim proof(Bytes signature) throws Refusal {
    return Claim.of(client.credential, shown, signature);
  }

  void registered() {
    clients.registered(client);
  }

  void renew(Renewal renewal) throws Refusal {
    byte[] binding = Renewal.binding(shown, claim.name(), claim.incarnation());
    try {
      client.credential = renewal.verify(keyring.trust(), claim.name(), binding);
    } catch (CertificateException e) {
      throw new Refusal("the new ticket is refused: " + Text.reason(e));
    }
    registered();
    // A list may have come since the check, and have found only the old ticket here.
    bans.whyRevoked(client).ifPresent(client::expel);
  }
}
