package io.weft.rendezvous;

import io.weft.bootstrap.Bytes;
import io.weft.trust.Credential;
import io.weft.trust.Keyring;
import io.weft.trust.Role;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The open connections, each of which ends with its ticket unless that has been renewed. */
final class Clients {
  private static final Duration CHECK_EVERY = Duration.ofSeconds(1);

  /** A renewed server shows its new ticket only once the old has expired, and it has redialled. */
  private static final Duration TIME_TO_REDIAL = Duration.ofSeconds(10);

  /** The connections that have shown one secret. Guarded by the enclosing instance. */
  private static final class NodeLinks {
    final Set<Client> all = new HashSet<>();
    @Nullable Credential registered;
  }

  private final Keyring keyring;
  private final Set<Client> open = ConcurrentHashMap.newKeySet();

  /** Guarded by this. */
  private final Map<Bytes, NodeLinks> nodes = new HashMap<>();

  Clients(Keyring keyring) {
    this.keyring = keyring;
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Removing does not throw.
  void add(Client client) {
    open.add(client);
    client.link.released().whenComplete((_, _) -> remove(client));
  }

  private synchronized void remove(Client client) {
    open.remove(client);
    nodes.computeIfPresent(
        client.secret, (_, node) -> node.all.remove(client) && node.all.isEmpty() ? null : node);
  }

  /** Has a node's relayed links go on under the ticket that its registration has now. */
  synchronized void registered(Client session) {
    NodeLinks node = linksOf(session);
    node.registered = session.credential;
    node.all.stream()
        .filter(link -> link.relayed)
        .forEach(link -> link.credential = session.credential);
  }

  /** Ties a relayed link to its node, which may have renewed its ticket since it dialled. */
  synchronized void relayed(Client link) {
    link.relayed = true;
    Credential registered = linksOf(link).registered;
    if (registered != null && registered.expires().isAfter(link.credential.expires())) {
      link.credential = registered;
    }
  }

  private NodeLinks linksOf(Client client) {
    if (client.secret.equals(Bytes.EMPTY) || !open.contains(client)) {
      return new NodeLinks();
    }
    NodeLinks node = nodes.computeIfAbsent(client.secret, _ -> new NodeLinks());
    node.all.add(client);
    return node;
  }

  void expelRevoked() {
    open.forEach(
        client -> keyring.revocations().whyRevoked(client.credential).ifPresent(client::expel));
  }

  /** Ends the connections of expired tickets, until the thread is interrupted. */
  void watchExpiry() {
    try {
      while (true) {
        Thread.sleep(CHECK_EVERY);
        expelExpired(Instant.now());
      }
    } catch (InterruptedException closing) {
      // The rendezvous is closing.
    }
  }

  private void expelExpired(Instant now) {
    Instant ownEnd = keyring.ticket().credential().expires();
    Set<String> linkedSites =
        open.stream()
            .map(client -> client.credential)
            .filter(ticket -> ticket.role() == Role.RENDEZVOUS && !now.isAfter(ticket.expires()))
            .map(Credential::site)
            .collect(Collectors.toSet());
    for (Client client : open) {
      Credential ticket = client.credential;
      boolean expired =
          ticket.role() == Role.NODE
              ? now.isAfter(ticket.expires())
              : now.isAfter(ticket.expires().plus(TIME_TO_REDIAL))
                  && !linkedSites.contains(ticket.site());
      if (now.isAfter(ownEnd)) {
        client.expel("the ticket of the rendezvous expired at " + ownEnd);
      } else if (expired) {
        client.expel(
            "the ticket expired at %s, and the time at the rendezvous is %s; get a new one with `weft invite`"
                .formatted(ticket.expires(), now.truncatedTo(ChronoUnit.SECONDS)));
      }
    }
  }
}
