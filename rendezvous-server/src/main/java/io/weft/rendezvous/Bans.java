package io.weft.rendezvous;

import static io.weft.rendezvous.ServerLog.LOG;

import io.weft.bootstrap.BootstrapMessage;
import io.weft.internal.text.Text;
import io.weft.trust.Keyring;
import io.weft.trust.RevocationList;
import java.security.cert.CRLException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Stores each new revocation list, floods it to nodes and neighbouring servers, and closes the
 * connections of the tickets that it revokes.
 */
final class Bans {
  private final Keyring keyring;
  private final Clients clients;
  private final Residents residents;
  private final Peers peers;
  private final EventLog log;

  /**
   * Lists that came only from a node. The server had missed them, so it may lack later ones too.
   */
  private final Set<RevocationList> unconfirmed = ConcurrentHashMap.newKeySet();

  Bans(Keyring keyring, Clients clients, Residents residents, Peers peers, EventLog log) {
    this.keyring = keyring;
    this.clients = clients;
    this.residents = residents;
    this.peers = peers;
    this.log = log;
  }

  List<BootstrapMessage.Revoked> listsForNodes() {
    return keyring.revocations().lists().stream()
        .map(list -> new BootstrapMessage.Revoked(list.encode()))
        .toList();
  }

  List<PeerMessage.Revoked> listsForServers() {
    return keyring.revocations().lists().stream().map(this::forServers).toList();
  }

  private PeerMessage.Revoked forServers(RevocationList list) {
    return new PeerMessage.Revoked(list.encode(), !unconfirmed.contains(list));
  }

  /** Returns a warning if this server is known to have missed a revocation list. */
  Optional<String> whyBehind() {
    return unconfirmed.stream().findAny().map(Bans::behind);
  }

  private static String behind(RevocationList list) {
    return "it lacked %s until a node brought it, so it may have admitted revoked tickets and may lack a later list; run `weft revoke` again"
        .formatted(list);
  }

  /**
   * Accepts a list from a node or a server. A list of an authority that this server does not trust
   * is ignored.
   *
   * @param confirmed whether it came from {@code weft revoke} by way of servers alone
   */
  void overhear(byte[] encoded, boolean confirmed) {
    try {
      learn(RevocationList.decode(encoded), confirmed);
      keyring.storeNewLists().ifPresent(LOG::warn);
    } catch (CRLException e) {
      LOG.debug("a revocation list is ignored: " + Text.reason(e));
    }
  }

  /** Takes a list from {@code weft revoke}, and returns the answer. */
  BootstrapMessage.Published publish(byte[] encoded) throws Refusal {
    try {
      RevocationList list = RevocationList.decode(encoded);
      keyring.ticket().authorities().verify(list);
      byte[] before =
          keyring.revocations().inSeriesOf(list).map(RevocationList::encode).orElse(new byte[0]);
      learn(list, true);
      keyring.storeNewLists().ifPresent(LOG::warn);
      // A list that was known may not have been stored, or its file may have gone.
      return new BootstrapMessage.Published(before, keyring.storeLists().orElse(""));
    } catch (CRLException e) {
      throw new Refusal(Text.reason(e));
    }
  }

  private synchronized void learn(RevocationList list, boolean confirmed) throws CRLException {
    if (keyring.learn(list)) {
      unconfirmed.retainAll(keyring.revocations().lists());
      if (!confirmed) {
        unconfirmed.add(list);
        LOG.warn("this rendezvous is behind: " + behind(list));
      }
      enforce(list);
    } else if (confirmed && unconfirmed.remove(list)) {
      log.event("is up to date: " + list + " is confirmed");
      peers.tellAll(forServers(list));
    }
  }

  private void enforce(RevocationList list) {
    log.event("has " + list + ", with " + list.entries().size() + " entries");
    residents.tellAll(new BootstrapMessage.Revoked(list.encode()));
    peers.tellAll(forServers(list));
    clients.expelRevoked();
    keyring
        .revocations()
        .whyRevoked(keyring.ticket().credential())
        .ifPresent(why -> LOG.warn("no node will use this rendezvous: its " + why));
  }
}
