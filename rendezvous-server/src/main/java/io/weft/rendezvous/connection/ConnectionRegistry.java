package io.weft.rendezvous.connection;

import io.weft.NodeName;
import io.weft.bootstrap.Bytes;
import io.weft.internal.text.Text;
import io.weft.trust.Credential;
import io.weft.trust.Keyring;
import io.weft.trust.Renewal;
import io.weft.trust.Role;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Tracks the open connections, and closes each one when its ticket expires or is revoked. A node's
 * renewal applies to its relayed links too.
 */
public final class ConnectionRegistry {
  public static final Duration EXPIRY_CHECK_INTERVAL = Duration.ofSeconds(1);

  /** A server presents a renewed ticket only when it reconnects, after the old one expires. */
  private static final Duration RECONNECT_GRACE = Duration.ofSeconds(10);

  /** The connections of one node, which present the same secret. Guarded by the registry. */
  private static final class NodeLinks {
    final Set<TlsConnection> all = new HashSet<>();
    final Set<TlsConnection> relayed = new HashSet<>();
    @Nullable Credential registered;
  }

  private final Keyring keyring;

  /** Each connection, with the secret from its {@code Identify} message, or else no bytes. */
  private final Map<TlsConnection, Bytes> open = new ConcurrentHashMap<>();

  /** Guarded by this. */
  private final Map<Bytes, NodeLinks> nodes = new HashMap<>();

  public ConnectionRegistry(Keyring keyring) {
    this.keyring = keyring;
  }

  /** Tracks a connection until it closes, and refuses it if its ticket is revoked. */
  @SuppressWarnings("FutureReturnValueIgnored") // Removing does not throw.
  public void admit(TlsConnection client, Bytes secret) throws RefusedException {
    open.put(client, secret);
    client.link.released().whenComplete((_, _) -> remove(client));
    Optional<String> revoked = whyRevoked(client);
    if (revoked.isPresent()) {
      throw new RefusedException(revoked.get());
    }
  }

  public Optional<String> whyRevoked(TlsConnection client) {
    return keyring.revocations().whyRevoked(client.credential());
  }

  private synchronized void remove(TlsConnection client) {
    nodes.computeIfPresent(
        open.remove(client),
        (_, node) -> {
          node.all.remove(client);
          node.relayed.remove(client);
          return node.all.isEmpty() ? null : node;
        });
  }

  /** Gives a node's relayed links the credential that its registration has now. */
  public synchronized void registered(TlsConnection session) {
    NodeLinks node = linksOf(session);
    node.registered = session.credential();
    node.relayed.forEach(link -> link.setCredential(session.credential()));
  }

  /** Verifies a registered node's new ticket, and applies it to the node's connections. */
  public void renew(TlsConnection session, Renewal renewal, NodeName name, byte[] binding)
      throws RefusedException {
    try {
      session.setCredential(renewal.verify(keyring.trust(), name, binding));
    } catch (CertificateException e) {
      throw new RefusedException("the new ticket is refused: " + Text.reason(e));
    }
    registered(session);
    // A revocation list that arrived since the check has seen only the old ticket here.
    whyRevoked(session).ifPresent(session::disconnect);
  }

  /** Associates a relayed link with its node, which may have renewed since it dialled. */
  public synchronized void relayed(TlsConnection link) {
    NodeLinks node = linksOf(link);
    node.relayed.add(link);
    if (node.registered != null && node.registered.expires().isAfter(link.credential().expires())) {
      link.setCredential(node.registered);
    }
  }

  private NodeLinks linksOf(TlsConnection client) {
    Bytes secret = open.getOrDefault(client, Bytes.EMPTY);
    NodeLinks node =
        secret.equals(Bytes.EMPTY)
            ? new NodeLinks()
            : nodes.computeIfAbsent(secret, _ -> new NodeLinks());
    node.all.add(client);
    return node;
  }

  public void disconnectRevoked() {
    open.keySet().forEach(client -> whyRevoked(client).ifPresent(client::disconnect));
  }

  public void disconnectExpired() {
    Instant now = Instant.now();
    Instant ownEnd = keyring.ticket().credential().expires();
    Set<String> linkedSites =
        open.keySet().stream()
            .map(TlsConnection::credential)
            .filter(ticket -> ticket.role() == Role.RENDEZVOUS && !now.isAfter(ticket.expires()))
            .map(Credential::site)
            .collect(Collectors.toSet());
    for (TlsConnection client : open.keySet()) {
      Credential ticket = client.credential();
      boolean expired =
          ticket.role() == Role.NODE
              ? now.isAfter(ticket.expires())
              : now.isAfter(ticket.expires().plus(RECONNECT_GRACE))
                  && !linkedSites.contains(ticket.site());
      if (now.isAfter(ownEnd)) {
        client.disconnect("the ticket of the rendezvous expired at " + ownEnd);
      } else if (expired) {
        client.disconnect(
            "the ticket expired at %s, and the time at the rendezvous is %s; get a new one with `weft invite`"
                .formatted(ticket.expires(), now.truncatedTo(ChronoUnit.SECONDS)));
      }
    }
  }
}
