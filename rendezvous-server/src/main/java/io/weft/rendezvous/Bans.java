package io.weft.rendezvous;

import io.weft.bootstrap.BootstrapMessage;
import io.weft.support.Text;
import io.weft.trust.Keyring;
import io.weft.trust.RevocationList;
import java.security.cert.CRLException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Passes each new revocation list on, stores it, and ends the connections that it names. */
final class Bans {
  private final Keyring keyring;
  private final Optional<ListStore> store;
  private final Residents residents;
  private final Peers peers;
  private final Log log;
  private final Set<Client> clients = ConcurrentHashMap.newKeySet();

  Bans(Keyring keyring, Optional<ListStore> store, Residents residents, Peers peers, Log log) {
    this.keyring = keyring;
    this.store = store;
    this.residents = residents;
    this.peers = peers;
    this.log = log;
  }

  /** Refuses a connection whose ticket is revoked, and expels it if that happens later. */
  @SuppressWarnings("FutureReturnValueIgnored") // Removing does not throw.
  void admit(Client client) throws Refusal {
    clients.add(client);
    client.link.released().whenComplete((_, _) -> clients.remove(client));
    Optional<String> revoked = whyRevoked(client);
    if (revoked.isPresent()) {
      throw new Refusal(revoked.get());
    }
  }

  Optional<String> whyRevoked(Client client) {
    return keyring.revocations().whyRevoked(client.credential);
  }

  List<byte[]> lists() {
    return keyring.revocations().lists().stream().map(RevocationList::encode).toList();
  }

  /**
   * Takes a list from a node or a server, which may believe an authority that this one does not.
   */
  void overhear(byte[] encoded) {
    try {
      RevocationList list = RevocationList.decode(encoded);
      if (learn(list)) {
        save(list);
      }
    } catch (CRLException e) {
      Log.debug("a revocation list is ignored: " + Text.reason(e));
    }
  }

  /** Takes a list from {@code weft revoke}, and returns the answer. */
  BootstrapMessage.Published publish(byte[] encoded) throws Refusal {
    try {
      RevocationList list = RevocationList.decode(encoded);
      keyring.ticket().authorities().verify(list);
      byte[] before =
          keyring.revocations().inSeriesOf(list).map(RevocationList::encode).orElse(new byte[0]);
      learn(list);
      return new BootstrapMessage.Published(before, save(list));
    } catch (CRLException e) {
      throw new Refusal(Text.reason(e));
    }
  }

  private boolean learn(RevocationList list) throws CRLException {
    if (!keyring.learn(list)) {
      return false;
    }
    log.event("has " + list + ", with " + list.entries().size() + " entries");
    residents.tellAll(new BootstrapMessage.Revoked(list.encode()));
    peers.tellAll(new PeerMessage.Revoked(list.encode()));
    clients.forEach(client -> whyRevoked(client).ifPresent(client::expel));
    keyring
        .revocations()
        .whyRevoked(keyring.ticket().credential())
        .ifPresent(why -> Log.warning("no node will use this rendezvous: its " + why));
    return true;
  }

  /** Stores the latest list of that one's series, and returns nothing or what went wrong. */
  private synchronized String save(RevocationList list) throws CRLException {
    if (store.isEmpty()) {
      return "it keeps nothing on disk";
    }
    RevocationList latest = keyring.revocations().inSeriesOf(list).orElseThrow();
    String problem = store.get().save(keyring.ticket().authorities().verify(latest), latest);
    if (!problem.isEmpty()) {
      Log.warning(problem);
    }
    return problem;
  }
}
