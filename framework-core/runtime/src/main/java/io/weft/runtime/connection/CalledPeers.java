package io.weft.runtime.connection;

import java.util.LinkedHashSet;
import java.util.SequencedSet;

/**
 * The peers that may connect back to this node, because it connected to them with callbacks
 * allowed. The key includes the owner, since another ticket may take the name later.
 */
final class CalledPeers {
  /** Beyond this, the peer that was called longest ago is forgotten. */
  private static final int MAX_PEERS = 65_536;

  private record Key(String name, String owner) {}

  /** Guarded by this. */
  private final SequencedSet<Key> peers = new LinkedHashSet<>();

  synchronized void add(String name, String owner) {
    peers.addLast(new Key(name, owner));
    if (peers.size() > MAX_PEERS) {
      peers.removeFirst();
    }
  }

  synchronized boolean contains(String name, String owner) {
    return peers.contains(new Key(name, owner));
  }
}
