package io.weft.rendezvous.session;

import static io.weft.rendezvous.connection.EventLog.LOG;

import io.weft.bootstrap.BootstrapMessage;
import io.weft.internal.text.Text;
import io.weft.rendezvous.connection.ConnectionRegistry;
import io.weft.rendezvous.connection.EventLog;
import io.weft.rendezvous.connection.RefusedException;
import io.weft.rendezvous.federation.PeerLinks;
import io.weft.rendezvous.federation.ServerMessage;
import io.weft.rendezvous.registry.NodeRegistry;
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
public final class RevocationService {
  private final Keyring keyring;
  private final ConnectionRegistry connections;
  private final NodeRegistry nodes;
  private final PeerLinks peers;
  private final EventLog log;

  /** Lists that came only from a node. The server missed them, so it may lack later ones too. */
  private final Set<RevocationList> unconfirmed = ConcurrentHashMap.newKeySet();

  public RevocationService(
      Keyring keyring,
      ConnectionRegistry connections,
      NodeRegistry nodes,
      PeerLinks peers,
      EventLog log) {
    this.keyring = keyring;
    this.connections = connections;
    this.nodes = nodes;
    this.peers = peers;
    this.log = log;
  }

  public List<BootstrapMessage.Revoked> listsForNodes() {
    return keyring.revocations().lists().stream()
        .map(list -> new BootstrapMessage.Revoked(list.encode()))
        .toList();
  }

  public List<ServerMessage.Revoked> listsForServers() {
    return keyring.revocations().lists().stream().map(this::forServers).toList();
  }

  private ServerMessage.Revoked forServers(RevocationList list) {
    return new ServerMessage.Revoked(list.encode(), !unconfirmed.contains(list));
  }

  /** Returns a warning if this server is known to have missed a revocation list. */
  public Optional<String> whyBehind() {
    return unconfirmed.stream().findAny().map(RevocationService::behind);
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
  public void receive(byte[] encoded, boolean confirmed) {
    try {
      add(RevocationList.decode(encoded), confirmed);
      keyring.storeNewLists().ifPresent(LOG::warn);
    } catch (CRLException e) {
      LOG.debug("a revocation list is ignored: " + Text.reason(e));
    }
  }

  /** Takes a list from {@code weft revoke}, and returns the answer. */
  public BootstrapMessage.Published publish(byte[] encoded) throws RefusedException {
    try {
      RevocationList list = RevocationList.decode(encoded);
      keyring.ticket().authorities().verify(list);
      byte[] before =
          keyring.revocations().inSeriesOf(list).map(RevocationList::encode).orElse(new byte[0]);
      add(list, true);
      keyring.storeNewLists().ifPresent(LOG::warn);
      // A list that was known may not have been stored, or its file may have gone.
      return new BootstrapMessage.Published(before, keyring.storeLists().orElse(""));
    } catch (CRLException e) {
      throw new RefusedException(Text.reason(e));
    }
  }

  private synchronized void add(RevocationList list, boolean confirmed) throws CRLException {
    if (keyring.learn(list)) {
      unconfirmed.retainAll(keyring.revocations().lists());
      if (!confirmed) {
        unconfirmed.add(list);
        LOG.warn("this rendezvous is behind: " + behind(list));
      }
      enforce(list);
    } else if (confirmed && unconfirmed.remove(list)) {
      log.event("is up to date: " + list + " is confirmed");
      peers.broadcast(forServers(list));
    }
  }

  private void enforce(RevocationList list) {
    log.event("has " + list + ", with " + list.entries().size() + " entries");
    nodes.broadcast(new BootstrapMessage.Revoked(list.encode()));
    peers.broadcast(forServers(list));
    connections.disconnectRevoked();
    keyring
        .revocations()
        .whyRevoked(keyring.ticket().credential())
        .ifPresent(why -> LOG.warn("no node will use this rendezvous: its " + why));
  }
}
