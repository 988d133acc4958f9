package io.weft.cli.vnet;

import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.Node;
import io.weft.NodeName;
import io.weft.cli.vnet.HostCache.Host;
import io.weft.internal.log.Log;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import java.io.Closeable;
import java.io.IOException;
import java.net.Inet4Address;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * Keeps a {@link DirectClient} for each peer on this host or LAN. One is also kept for each far
 * part of the job, since its connection keeps the path to that part open. Thread-safe.
 */
final class DirectPaths implements Closeable {
  private static final Log LOG = Log.sanitizing("io.weft");

  /** How long the first connects to a peer wait to learn whether they can be direct. */
  private static final Duration FIRST_WAIT = Duration.ofSeconds(4);

  private static final Duration RETRY_INTERVAL = Duration.ofSeconds(30);
  private static final int MAX_PEERS = 16_384;

  private record Peer(
      CompletableFuture<Optional<DirectClient>> client, Deadline waitUntil, Deadline retry) {
    Optional<DirectClient> now() {
      return client.getNow(Optional.empty());
    }

    void close() {
      var _ = client.thenAccept(opened -> opened.ifPresent(DirectClient::close));
    }
  }

  private final Node node;
  private final JobParts parts;
  private final LocalIdentity identity;

  // Guarded by this. The least recently used comes first.
  private final LinkedHashMap<NodeName, Peer> peers = new LinkedHashMap<>(16, 0.75f, true);
  private boolean closed;

  DirectPaths(Node node, JobParts parts, LocalIdentity identity) {
    this.node = node;
    this.parts = parts;
    this.identity = identity;
  }

  Inet4Address realAddress() {
    return identity.real();
  }

  boolean isPart(Host host) {
    return parts.isListed(host.name().toString(), host.owner());
  }

  /** Returns the client for a peer. Only the first calls for a peer wait. */
  Optional<DirectClient> clientFor(Host host) {
    Peer peer = peer(host, Duration.ZERO);
    Waits.isDoneBy(peer.client, peer.waitUntil);
    return peer.now();
  }

  /**
   * Opens the paths to the job's other parts, and makes the address that reaches most of them the
   * real one.
   *
   * @return whether that address reaches them all
   */
  boolean prepare(List<Host> others, Deadline deadline) throws IOException {
    // The parts start their networks at the same time, so some may not listen yet.
    Duration wait = Duration.ofNanos(deadline.remainingNanos());
    List<Peer> opening = others.stream().map(host -> peer(host, wait)).toList();
    opening.forEach(peer -> Waits.isDoneBy(peer.client, deadline));
    List<DirectClient> clients = opening.stream().flatMap(peer -> peer.now().stream()).toList();
    Inet4Address best = identity.real();
    for (Inet4Address address : identity.candidates()) {
      if (countReached(clients, address) > countReached(clients, best)) {
        best = address;
      }
    }
    identity.use(best);
    return countReached(clients, best) == others.size();
  }

  private static long countReached(List<DirectClient> clients, Inet4Address own) {
    return clients.stream().filter(client -> client.isReachedFrom(own)).count();
  }

  private synchronized Peer peer(Host host, Duration wait) {
    Peer known = peers.get(host.name());
    // A peer that was near has probably restarted. Any other is tried again without waiting.
    boolean lostNear =
        known != null && known.now().filter(one -> one.isOnLan() && !one.isOpen()).isPresent();
    boolean due =
        known != null
            && known.client.isDone()
            && known.now().filter(DirectClient::isOpen).isEmpty()
            && known.retry.expired();
    if (known != null && !lostNear && !due) {
      return known;
    }
    Peer peer =
        new Peer(
            closed
                ? CompletableFuture.completedFuture(Optional.empty())
                : Waits.inBackground("weft-direct-open", () -> open(host, wait))
                    .exceptionally(failure -> noDirectPath(host, failure)),
            Deadline.after(known == null || lostNear ? FIRST_WAIT : Duration.ZERO),
            Deadline.after(RETRY_INTERVAL));
    peers.put(host.name(), peer);
    if (peers.size() > MAX_PEERS) {
      peers.pollFirstEntry().getValue().close();
    }
    return peer;
  }

  private Optional<DirectClient> open(Host host, Duration wait) throws IOException {
    String name = host.name().toString();
    if (!isPart(host) && !parts.mayJoin(host.owner()) && !node.ports().sharesHost(name)) {
      return Optional.empty();
    }
    Connection connection =
        node.connect(name, DirectMessage.SERVICE, ConnectOptions.DEFAULTS.withWait(wait));
    if (!connection.peerOwner().equals(host.owner())) {
      connection.abort();
      throw new IOException("another owner has taken its name");
    }
    DirectClient client =
        new DirectClient(node.ports(), connection, parts.job(), identity.candidates());
    if (!client.isOnLan() && !isPart(host)) {
      client.close();
    }
    return Optional.of(client);
  }

  private static Optional<DirectClient> noDirectPath(Host host, Throwable failure) {
    LOG.debug("no direct path to " + host.name() + ": " + Text.reason(failure));
    return Optional.empty();
  }

  @Override
  public synchronized void close() {
    closed = true;
    peers.values().forEach(Peer::close);
    peers.clear();
  }
}
