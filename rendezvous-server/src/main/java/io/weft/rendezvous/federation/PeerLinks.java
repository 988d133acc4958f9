package io.weft.rendezvous.federation;

import io.weft.internal.limit.FairShare;
import io.weft.rendezvous.connection.RefusedException;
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
public final class PeerLinks {
  private static final int MAX_LINKS = ServerMessage.MAX_NEIGHBOURS;
  private static final int LINKS_PER_TICKET = 192;
  public static final String NO_ROUTE =
      "no route of at most "
          + ServerMessage.MAX_HOPS
          + " links leads to the rendezvous of that node";

  private final Directory directory;
  private final FairShare room = new FairShare(LINKS_PER_TICKET, MAX_LINKS - LINKS_PER_TICKET);

  /** The oldest first. Changed under this, which is taken before the directory. */
  private final List<PeerLink> links = new CopyOnWriteArrayList<>();

  private final Set<PeerDialer> configured = new CopyOnWriteArraySet<>();

  public PeerLinks(Directory directory) {
    this.directory = directory;
    directory.onUpdate(() -> links.forEach(PeerLink::notifyUpdates));
  }

  public synchronized void add(PeerLink link) throws RefusedException {
    if (!room.tryTake(link.ticket, 1)) {
      throw new RefusedException(
          "a rendezvous has at most %s links to others, and %s with one ticket; peer with another"
              .formatted(MAX_LINKS, LINKS_PER_TICKET));
    }
    links.add(link);
    announce();
  }

  public synchronized void remove(PeerLink link) {
    links.remove(link);
    room.release(link.ticket, 1);
    announce();
  }

  /** Adds a peer that this server is to dial, and returns whether it is new. */
  public synchronized boolean configure(PeerDialer peer) {
    return configured.stream().noneMatch(known -> known.address().equals(peer.address()))
        && configured.add(peer);
  }

  public void forget(PeerDialer peer) {
    configured.remove(peer);
  }

  /** Returns the peers that this server dials, and has no link to now. */
  public Stream<PeerDialer> down() {
    return configured.stream()
        .filter(peer -> links.stream().noneMatch(link -> link.dialled.equals(Optional.of(peer))));
  }

  /** Queues a message towards its server, charged to that ticket. Returns false if it cannot. */
  public boolean send(String ticket, ServerMessage.Addressed message) {
    List<PeerLink> route = towards(message.to(), message.hops());
    return !route.isEmpty() && route.getFirst().offer(ticket, message.onward());
  }

  public void broadcast(ServerMessage message) {
    links.forEach(link -> link.offerOrClose(message));
  }

  private void announce() {
    directory.setNeighbours(links.stream().map(link -> link.server).collect(Collectors.toSet()));
  }

  /** Returns the links to the next hop towards a server, or none at the hop limit. */
  public List<PeerLink> towards(long server, int hops) {
    return directory
        .nextHop(server)
        .filter(_ -> hops < ServerMessage.MAX_HOPS)
        .map(next -> links.stream().filter(link -> link.server == next).toList())
        .orElse(List.of());
  }
}
