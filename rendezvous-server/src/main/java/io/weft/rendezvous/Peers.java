package io.weft.rendezvous;

import io.weft.internal.limit.FairShare;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The links to neighbouring servers, and the choice of a link for each destination. Two servers
 * that dial each other have two links.
 */
final class Peers {
  private static final int MAX_LINKS = PeerMessage.MAX_NEIGHBOURS;
  private static final int LINKS_PER_TICKET = 192;
  static final String NO_WAY =
      "no route of at most " + PeerMessage.MAX_HOPS + " links leads to the rendezvous of that node";

  private final Directory directory;
  private final FairShare room = new FairShare(LINKS_PER_TICKET, MAX_LINKS - LINKS_PER_TICKET);

  /** The oldest first. Changed under this, which is taken before the directory. */
  private final List<PeerLink> links = new CopyOnWriteArrayList<>();

  private final Set<PeerAddress> wanted = new CopyOnWriteArraySet<>();

  Peers(Directory directory) {
    this.directory = directory;
    directory.onNews(() -> links.forEach(PeerLink::noteNews));
  }

  synchronized void add(PeerLink link) throws Refusal {
    if (!room.tryTake(link.ticket, 1)) {
      throw new Refusal(
          "a rendezvous has at most %d links to others, and %d with one ticket; peer with another"
              .formatted(MAX_LINKS, LINKS_PER_TICKET));
    }
    links.add(link);
    announce();
  }

  synchronized void remove(PeerLink link) {
    links.remove(link);
    room.release(link.ticket, 1);
    announce();
  }

  /** Adds a peer that this server is to dial, and returns whether it is new. */
  synchronized boolean want(PeerAddress peer) {
    return wanted.stream().noneMatch(known -> known.address().equals(peer.address()))
        && wanted.add(peer);
  }

  void forget(PeerAddress peer) {
    wanted.remove(peer);
  }

  /** Returns the peers that this server dials, and has no link to now. */
  Stream<PeerAddress> down() {
    return wanted.stream()
        .filter(peer -> links.stream().noneMatch(link -> link.dialled.equals(Optional.of(peer))));
  }

  /**
   * Queues a message on the route to its server, charged to that ticket. Returns whether it was
   * queued.
   */
  boolean send(String cause, PeerMessage.Addressed message) {
    List<PeerLink> ways = towards(message.to(), message.hops());
    return !ways.isEmpty() && ways.getFirst().offer(cause, message.onward());
  }

  void tellAll(PeerMessage message) {
    links.forEach(link -> link.insist(message));
  }

  private void announce() {
    directory.setNeighbours(links.stream().map(link -> link.server).collect(Collectors.toSet()));
  }

  /** Returns the links to the next hop towards a server, or none at the hop limit. */
  List<PeerLink> towards(long server, int hops) {
    return directory
        .firstHop(server)
        .filter(_ -> hops < PeerMessage.MAX_HOPS)
        .map(next -> links.stream().filter(link -> link.server == next).toList())
        .orElse(List.of());
  }
}
