package io.weft.runtime;

import io.weft.internal.log.Log;
import io.weft.internal.text.Text;
import io.weft.trust.Renewal;
import io.weft.trust.Trust;
import java.security.cert.CertificateException;

/** What the ends of one control channel tell each other of revoked and renewed tickets. */
final class TicketTalk {
  private static final Log LOG = Log.named("io.weft");
  private final LocalNode local;
  private final PeerProcess peer;
  private final Carrier channel;
  private final ListExchange lists;

  // For the control loop's thread.
  private Trust offered;
  private boolean answered = true;

  TicketTalk(LocalNode local, PeerProcess peer, Carrier channel, Trust shown) {
    this.local = local;
    this.peer = peer;
    this.channel = channel;
    this.lists = new ListExchange(local.keyring());
    this.offered = shown;
  }

  void passOnLists() {
    lists.unsent().forEach(list -> channel.trySend(new Signal.Revoked(list)));
  }

  void tick() {
    passOnLists();
    Trust present = local.trust();
    if (answered && !present.equals(offered)) {
      offered = present;
      answered = false;
      channel.trySend(new Signal.Renew(Renewal.of(present.ticket(), binding(true))));
    }
  }

  void receive(Signal.OfTickets signal) {
    switch (signal) {
      case Signal.Revoked revoked -> lists.receive(revoked.list());
      case Signal.Renew renew -> channel.trySend(new Signal.Renewed(judge(renew.renewal())));
      case Signal.Renewed answer -> {
        if (!answered && answer.objection().isEmpty()) {
          peer.credentials().show(offered);
        } else if (!answered) {
          LOG.warn(peer.name + " does not accept the new ticket: " + answer.objection());
        }
        answered = true;
      }
    }
  }

  /** Returns nothing, or an objection. */
  private String judge(Renewal renewal) {
    try {
      peer.credentials().renew(renewal.verify(local.trust(), peer.name, binding(false)));
      return "";
    } catch (CertificateException e) {
      return Text.printable(Text.reason(e));
    }
  }

  /** No conversation has the number 0. */
  private byte[] binding(boolean mine) {
    return channel.keys().secret(0, mine, "", "renewal");
  }
}
