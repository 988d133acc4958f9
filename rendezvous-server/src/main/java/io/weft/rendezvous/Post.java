package io.weft.rendezvous;

import io.weft.NodeName;
import io.weft.bootstrap.BootstrapMessage;
import io.weft.bootstrap.BootstrapMessage.Routed;
import io.weft.bootstrap.BootstrapMessage.Undeliverable;
import io.weft.internal.net.AddressRanges;
import io.weft.rendezvous.Directory.Found;
import io.weft.rendezvous.PeerMessage.Mail;
import java.net.InetAddress;
import java.net.ProtocolException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.LongAdder;

/** Routes a bootstrap message to its node: into that node's queue here, or to the next server. */
final class Post {
  /** Replaces a source address that has no meaning on the receiver's network. */
  private static final InetAddress UNKNOWN = InetAddress.ofLiteral("0.0.0.0");

  private final Directory directory;
  private final Residents residents;
  private final Peers peers;
  private final LongAdder routed = new LongAdder();

  Post(Directory directory, Residents residents, Peers peers) {
    this.directory = directory;
    this.residents = residents;
    this.peers = peers;
  }

  /** Queues the message of a node of this server without waiting, or says why it was dropped. */
  Optional<Undeliverable> route(NodeName to, Routed message, String ticket) {
    return send(to, message, ticket, 0);
  }

  /** Forwards a message from another server, unless its sender has no verified registration. */
  void forward(PeerLink from, Mail mail) throws ProtocolException {
    switch (BootstrapMessage.decode(mail.message())) {
      case Routed message ->
          directory
              .ticketOf(message.from())
              .ifPresent(
                  ticket ->
                      send(mail.to(), asSeenFromHere(message, mail.to()), ticket, mail.hops())
                          .ifPresent(bounce -> send(message.from(), bounce, ticket, 0)));
      case Undeliverable bounce -> send(mail.to(), verified(bounce), from.ticket, mail.hops());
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
                        : passOn(found, message, ticket, hops))
            .orElseGet(() -> Optional.of(absent(to)));
    if (failure.isEmpty() && message instanceof Routed) {
      routed.increment();
    }
    return failure;
  }

  private Optional<Undeliverable> deliver(NodeName to, BootstrapMessage message, String ticket) {
    return residents
        .deliver(to, message, ticket)
        .map(bounce -> bounce.absent() ? absent(to) : bounce);
  }

  private Optional<Undeliverable> passOn(
      Found found, BootstrapMessage message, String ticket, int hops) {
    NodeName to = found.holder().name();
    List<PeerLink> links = peers.towards(found.server(), hops);
    if (links.isEmpty()) {
      return Optional.of(new Undeliverable(to, true, Peers.NO_WAY));
    }
    return links.getFirst().offer(ticket, new Mail(to, hops + 1, message.encode()))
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

  long routed() {
    return routed.sum();
  }
}
