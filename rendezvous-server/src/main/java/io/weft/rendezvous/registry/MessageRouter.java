package io.weft.rendezvous.registry;

import io.weft.NodeName;
import io.weft.bootstrap.BootstrapMessage;
import io.weft.bootstrap.BootstrapMessage.Routed;
import io.weft.bootstrap.BootstrapMessage.Undeliverable;
import io.weft.internal.net.AddressRanges;
import io.weft.rendezvous.federation.Directory;
import io.weft.rendezvous.federation.Directory.Location;
import io.weft.rendezvous.federation.PeerLink;
import io.weft.rendezvous.federation.PeerLinks;
import io.weft.rendezvous.federation.ServerMessage.NodeMessage;
import java.net.InetAddress;
import java.net.ProtocolException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.LongAdder;

/** Routes a bootstrap message to its node: into that node's queue here, or to the next server. */
public final class MessageRouter {
  /** Replaces a source address that has no meaning on the receiver's network. */
  private static final InetAddress UNKNOWN = InetAddress.ofLiteral("0.0.0.0");

  private final Directory directory;
  private final NodeRegistry nodes;
  private final PeerLinks peers;
  private final LongAdder routed = new LongAdder();

  public MessageRouter(Directory directory, NodeRegistry nodes, PeerLinks peers) {
    this.directory = directory;
    this.nodes = nodes;
    this.peers = peers;
  }

  /** Queues the message of a node of this server without waiting, or says why it was dropped. */
  public Optional<Undeliverable> route(NodeName to, Routed message, String ticket) {
    return send(to, message, ticket, 0);
  }

  /** Forwards a message from another server, unless its sender has no verified registration. */
  public void forward(PeerLink from, NodeMessage forwarded) throws ProtocolException {
    switch (BootstrapMessage.decode(forwarded.message())) {
      case Routed message ->
          directory
              .ticketOf(message.from())
              .ifPresent(
                  ticket ->
                      send(
                              forwarded.to(),
                              asSeenFromHere(message, forwarded.to()),
                              ticket,
                              forwarded.hops())
                          .ifPresent(bounce -> send(message.from(), bounce, ticket, 0)));
      case Undeliverable bounce ->
          send(forwarded.to(), verified(bounce), from.ticket, forwarded.hops());
      default -> {}
    }
  }

  /** A departure ends a node's streams, so it is taken only from its own server's signed table. */
  private Undeliverable verified(Undeliverable bounce) {
    return bounce.departed().isEmpty()
        ? bounce
        : new Undeliverable(
            bounce.to(), bounce.absent(), bounce.reason(), directory.departure(bounce.to()));
  }

  /**
   * Hides the private source address of a node of another site. The receiver would dial it, as if
   * its own rendezvous saw the peer there, but it lies on the other server's network.
   */
  private static Routed asSeenFromHere(Routed message, NodeName to) {
    return AddressRanges.isPublic(message.fromAddress()) || message.from().site().equals(to.site())
        ? message
        : new Routed(message.from(), UNKNOWN, message.payload());
  }

  private Optional<Undeliverable> send(
      NodeName to, BootstrapMessage message, String ticket, int hops) {
    Optional<Undeliverable> failure =
        directory
            .find(to)
            .map(
                found ->
                    found.server() == directory.self
                        ? deliver(to, message, ticket)
                        : sendToNextHop(found, message, ticket, hops))
            .orElseGet(() -> Optional.of(absent(to)));
    if (failure.isEmpty() && message instanceof Routed) {
      routed.increment();
    }
    return failure;
  }

  private Optional<Undeliverable> deliver(NodeName to, BootstrapMessage message, String ticket) {
    return nodes.deliver(to, message, ticket).map(bounce -> bounce.absent() ? absent(to) : bounce);
  }

  private Optional<Undeliverable> sendToNextHop(
      Location found, BootstrapMessage message, String ticket, int hops) {
    NodeName to = found.registration().name();
    List<PeerLink> links = peers.towards(found.server(), hops);
    if (links.isEmpty()) {
      return Optional.of(new Undeliverable(to, true, PeerLinks.NO_ROUTE));
    }
    return links.getFirst().offer(ticket, new NodeMessage(to, hops + 1, message.encode()))
        ? Optional.empty()
        : Optional.of(
            new Undeliverable(
                to,
                false,
                "the link to " + links.getFirst() + " is too far behind; try again later"));
  }

  private Undeliverable absent(NodeName to) {
    String cut =
        peers
            .down()
            .findFirst()
            .map(
                peer ->
                    ", unless it is cut off: the link to the rendezvous at " + peer + " is down")
            .orElse("");
    return new Undeliverable(
        to, true, "no node of that name is registered" + cut, directory.departure(to));
  }

  public long routed() {
    return routed.sum();
  }
}
