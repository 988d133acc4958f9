package io.weft.runtime.control;

import io.weft.internal.log.Log;
import io.weft.internal.text.Text;
import io.weft.runtime.local.LocalNode;
import io.weft.runtime.local.RevocationSync;
import io.weft.runtime.peer.PeerProcess;
import io.weft.runtime.signal.Signal;
import io.weft.runtime.signal.SignalChannel;
import io.weft.trust.Renewal;
import io.weft.trust.Trust;
import java.security.cert.CertificateException;

/** Exchanges ticket renewals and revocation lists with the peer on one control channel. */
final class TicketSync {
  private static final Log LOG = Log.named("io.weft");
  private final LocalNode local;
  private final PeerProcess peer;
  private final SignalChannel channel;
  private final RevocationSync lists;

  // For the control loop's thread.
  private Trust offered;
  private boolean answered = true;

  TicketSync(LocalNode local, PeerProcess peer, SignalChannel channel, Trust shown) {
    this.local = local;
    this.peer = peer;
    this.channel = channel;
    this.lists = new RevocationSync(local.keyring());
    this.offered = shown;
  }

  void sendRevocations() {
    lists.unsent().forEach(list -> channel.trySend(new Signal.Revoked(list)));
  }

  void tick() {
    sendRevocations();
    Trust present = local.trust();
    if (answered && !present.equals(offered)) {
      offered = present;
      answered = false;
      channel.trySend(new Signal.Renew(Renewal.of(present.ticket(), binding(true))));
    }
  }

  void receive(Signal.TicketSignal signal) {
    switch (signal) {
      case Signal.Revoked revoked -> lists.receive(revoked.list());
      case Signal.Renew renew -> channel.trySend(new Signal.Renewed(verify(renew.renewal())));
      case Signal.Renewed answer -> {
        if (!answered && answer.objection().isEmpty()) {
          peer.credentials.setOwn(offered);
        } else if (!answered) {
          LOG.warn(peer.name + " does not accept the new ticket: " + answer.objection());
        }
        answered = true;
      }
    }
  }

  /** Returns the empty string if the renewal is valid, or else the objection. */
  private String verify(Renewal renewal) {
    try {
      peer.credentials.renew(renewal.verify(local.trust(), peer.name, binding(false)));
      return "";
    } catch (CertificateException e) {
      return Text.printable(Text.reason(e));
    }
  }

  /** No negotiation has the number 0. */
  private byte[] binding(boolean mine) {
    return channel.keys().secret(0, mine, "", "renewal");
  }
}
