package io.weft.rendezvous;

import static io.weft.rendezvous.connection.EventLog.LOG;

import io.weft.ConfigException;
import io.weft.internal.audit.AuditLog;
import io.weft.internal.lifecycle.PeriodicTask;
import io.weft.internal.text.Glob;
import io.weft.internal.text.Text;
import io.weft.rendezvous.connection.ConnectionRegistry;
import io.weft.rendezvous.connection.EventLog;
import io.weft.rendezvous.connection.NodeLimits;
import io.weft.rendezvous.connection.Quota;
import io.weft.rendezvous.connection.RefusalHandler;
import io.weft.rendezvous.connection.TaskGroup;
import io.weft.rendezvous.federation.Directory;
import io.weft.rendezvous.federation.PeerDialer;
import io.weft.rendezvous.federation.PeerLinks;
import io.weft.rendezvous.federation.ServerKeys;
import io.weft.rendezvous.federation.UpdateVerifier;
import io.weft.rendezvous.registry.ChangeFeed;
import io.weft.rendezvous.registry.MessageRouter;
import io.weft.rendezvous.registry.NameConflicts;
import io.weft.rendezvous.registry.NameReservations;
import io.weft.rendezvous.registry.NodeRegistry;
import io.weft.rendezvous.registry.SimilarNames;
import io.weft.rendezvous.relay.BandwidthLimiter;
import io.weft.rendezvous.relay.HopConnector;
import io.weft.rendezvous.relay.Relay;
import io.weft.rendezvous.session.ConnectionAcceptor;
import io.weft.rendezvous.session.ConnectionDispatcher;
import io.weft.rendezvous.session.NodeSessions;
import io.weft.rendezvous.session.PeerReconnector;
import io.weft.rendezvous.session.PendingHandshakes;
import io.weft.rendezvous.session.RevocationService;
import io.weft.rendezvous.session.ServerSessions;
import io.weft.rendezvous.status.ReportPoller;
import io.weft.rendezvous.status.StatusCollector;
import io.weft.spi.Deadline;
import io.weft.spi.Link;
import io.weft.trust.Credential;
import io.weft.trust.Keyring;
import io.weft.trust.RevocationStore;
import io.weft.trust.Role;
import io.weft.trust.Ticket;
import io.weft.trust.Trust;
import java.io.Closeable;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;

/**
 * A running rendezvous server, which registers nodes, routes their bootstrap messages and relays
 * links. Its threads do not keep a process alive.
 */
public final class Rendezvous implements Closeable {
  /**
   * What a rendezvous has done since it started.
   *
   * @param nodes the nodes that are registered here now
   * @param routedMessages bootstrap messages that were queued for their node, or for the next
   *     server
   * @param relayedLinks links whose two ends were joined, or that were forwarded to the next server
   * @param relayedBytes bytes that those carried, in both directions
   * @param refusals clients that were turned away or dropped for a stated reason; connections that
   *     do not speak TLS are not counted
   */
  public record Counters(
      int nodes, long routedMessages, long relayedLinks, long relayedBytes, long refusals) {}

  /**
   * The part of the grid to which a rendezvous has routes.
   *
   * @param servers the reachable servers, including this one
   * @param nodes the names that are registered at them
   */
  public record Reach(int servers, int nodes) {}

  /** Opens plain links to another server: directly, or by a proxy or SSH. Many threads call it. */
  public interface Dialer {
    /** Opens a link, and gives up when the thread is interrupted. */
    Link dial(InetSocketAddress address, Deadline deadline) throws IOException;
  }

  private final Keyring keyring;
  private final ConnectionRegistry connections;
  private final RevocationService revocations;
  private final EventLog log;
  private final TaskGroup tasks = new TaskGroup();
  private final Directory directory;
  private final PeerLinks peers;
  private final StatusCollector collector;
  private final NameReservations reservations;
  private final ReportPoller poller;
  private final NodeRegistry nodes;
  private final MessageRouter router;
  private final Relay relay;
  private final ServerSessions serverSessions;
  private final RefusalHandler refusals;
  private final ConnectionAcceptor acceptor;
  private final CountDownLatch closed = new CountDownLatch(1);

  private Rendezvous(
      Keyring keyring, Optional<Path> state, InetSocketAddress listen, Limits limits, EventLog log)
      throws IOException {
    this.keyring = keyring;
    this.log = log;
    NodeLimits nodeLimits =
        new NodeLimits(
            limits.get(Limit.SILENCE_TIME),
            limits.get(Limit.PROBE_TIME),
            limits.get(Limit.MESSAGE_RATE),
            limits.get(Limit.MESSAGE_SIZE),
            limits.get(Limit.QUEUE_SIZE));
    refusals = new RefusalHandler(log);
    ServerKeys keys = new ServerKeys(keyring);
    directory = new Directory(keys, keyring::isValid);
    peers = new PeerLinks(directory);
    collector = new StatusCollector(directory);
    Optional<Path> file =
        state.flatMap(folder -> NameReservations.fileIn(folder, keyring.ticket(), listen));
    reservations = new NameReservations(directory, nodeLimits.silenceTime().time(), file);
    nodes = new NodeRegistry(nodeLimits, directory, reservations);
    connections = new ConnectionRegistry(keyring);
    revocations = new RevocationService(keyring, connections, nodes, peers, log);
    router = new MessageRouter(directory, nodes, peers);
    NameConflicts conflicts =
        new NameConflicts(directory, nodes, peers, tasks, nodeLimits.probeTime().time());
    HopConnector hops = new HopConnector(directory, peers, tasks);
    Quota linkQuota =
        new Quota(
            "relayed links",
            limits.get(Limit.RELAYED_LINKS),
            limits.get(Limit.RELAYED_LINKS_PER_TICKET));
    BandwidthLimiter bandwidth =
        new BandwidthLimiter(
            limits.get(Limit.RELAY_BANDWIDTH).number(),
            limits.get(Limit.RELAY_BANDWIDTH_PER_TICKET).number());
    relay = new Relay(hops, tasks, linkQuota, bandwidth, limits.get(Limit.RELAY_WAIT), log);
    poller =
        new ReportPoller(
            directory, nodes, peers, tasks, collector, keys, keyring.ticket().credential().site());
    serverSessions =
        new ServerSessions(
            directory,
            new UpdateVerifier(keyring, directory),
            peers,
            router,
            conflicts,
            hops,
            relay,
            poller,
            refusals,
            revocations,
            log);
    Quota nodeQuota =
        new Quota("nodes", limits.get(Limit.NODES), limits.get(Limit.NODES_PER_TICKET));
    ChangeFeed changes = new ChangeFeed(directory);
    directory.observe(changes);
    NodeSessions nodeSessions =
        new NodeSessions(
            connections,
            revocations,
            directory,
            nodes,
            conflicts,
            router,
            changes,
            new SimilarNames(directory),
            poller,
            nodeQuota,
            nodeLimits,
            log);
    PendingHandshakes handshakes = new PendingHandshakes(limits.get(Limit.HANDSHAKES));
    Duration handshakeTimeout = limits.get(Limit.HANDSHAKE_TIME).time();
    ConnectionDispatcher dispatcher =
        new ConnectionDispatcher(
            keyring,
            revocations,
            connections,
            handshakes,
            nodeSessions,
            relay,
            serverSessions,
            refusals,
            handshakeTimeout);
    TicketRenewalListener own = new TicketRenewalListener(keyring, directory, log);
    keyring.poll(own);
    acceptor = ConnectionAcceptor.start(listen, dispatcher);
    poller.listensOn(acceptor.address());
    tasks.repeat(PeriodicTask.usingFiles(Keyring.POLL_INTERVAL, () -> keyring.poll(own)));
    tasks.repeat(
        PeriodicTask.of(ConnectionRegistry.EXPIRY_CHECK_INTERVAL, connections::disconnectExpired));
    if (file.isPresent()) {
      tasks.repeat(PeriodicTask.usingFiles(NameReservations.SAVE_INTERVAL, reservations::save));
    }
  }

  /**
   * Starts to listen, and returns. It keeps nothing on disk. Joins, leaves and refusals are logged
   * at {@code INFO}.
   *
   * @param listen port 0 stands for any free one
   * @throws ConfigException if the ticket is not that of a rendezvous, or not valid now
   */
  public static Rendezvous start(Ticket ticket, InetSocketAddress listen) throws IOException {
    return start(ticket, listen, Limits.DEFAULT);
  }

  /** Starts a server as {@link #start(Ticket, InetSocketAddress)} does, with other limits. */
  public static Rendezvous start(Ticket ticket, InetSocketAddress listen, Limits limits)
      throws IOException {
    return start(ticket, listen, limits, Optional.empty());
  }

  /** As {@link #start(Ticket, InetSocketAddress, Limits)}, with an audit log. */
  public static Rendezvous start(
      Ticket ticket, InetSocketAddress listen, Limits limits, Optional<AuditLog> audit)
      throws IOException {
    return start(
        new Keyring(ticket), Optional.empty(), listen, limits, new EventLog(Level.INFO, audit));
  }

  /**
   * Starts a server that reloads its ticket file when that changes, and stores revocation lists and
   * the owners of its names and the virtual addresses in {@code state}.
   *
   * @throws ConfigException also if a stored list is damaged, or revokes the ticket
   */
  public static Rendezvous start(
      Keyring keyring,
      Path state,
      InetSocketAddress listen,
      Limits limits,
      Optional<AuditLog> audit)
      throws IOException {
    return start(keyring, Optional.of(state), listen, limits, new EventLog(Level.INFO, audit));
  }

  /** As {@link #start}, but logs at {@code DEBUG}, for a server inside an application. */
  public static Rendezvous startQuietly(Ticket ticket, InetSocketAddress listen)
      throws IOException {
    EventLog log = new EventLog(Level.DEBUG, Optional.empty());
    return start(new Keyring(ticket), Optional.empty(), listen, Limits.DEFAULT, log);
  }

  static Rendezvous start(
      Keyring keyring, Optional<Path> state, InetSocketAddress listen, Limits limits, EventLog log)
      throws IOException {
    Ticket ticket = keyring.ticket();
    ticket.checkUsable(Role.RENDEZVOUS);
    if (state.isPresent()) {
      RevocationStore store =
          new RevocationStore(state.get(), "give `weft rendezvous` a writable folder with --state");
      keyring.keepListsIn(store);
      store
          .whyUnwritable()
          .ifPresent(why -> LOG.warn("revocations will not outlast a restart: " + why));
    }
    Trust trust = keyring.trust();
    try {
      trust.verify(ticket.credential().encoded());
    } catch (CertificateException e) {
      throw new ConfigException("no node would accept this ticket: " + Text.reason(e), e);
    }
    // The first engine reads files of the JDK, which must not happen once descriptors are short.
    trust.engineForClients();
    return new Rendezvous(keyring, state, listen, limits, log);
  }

  /** Returns when its ticket expires. */
  public Instant expires() {
    return keyring.ticket().credential().expires();
  }

  /** Returns what is wrong: its ticket has ended, or it is behind with revocations. */
  public Optional<String> trouble() {
    Credential own = keyring.ticket().credential();
    return Instant.now().isAfter(own.expires())
        ? Optional.of("its ticket expired at " + own.expires())
        : keyring.revocations().whyRevoked(own).map(why -> "its " + why).or(revocations::whyBehind);
  }

  /** Returns where it listens. */
  public InetSocketAddress address() {
    return acceptor.address();
  }

  /**
   * Maintains a link to another rendezvous of the grid from now on, and returns at once. It is
   * harmless to name a peer twice, a peer that also dials this server, or this server itself.
   */
  public void peerWith(InetSocketAddress address, Dialer dialer) {
    PeerDialer peer = new PeerDialer(address, dialer::dial, keyring, connections);
    if (peers.configure(peer)) {
      tasks.startLasting("reconnect", new PeerReconnector(peer, serverSessions, log)::run);
    }
  }

  /** Returns what it can reach now. This looks at every name of the grid. */
  public Reach reach() {
    return new Reach(directory.servers().size(), directory.list(Glob.ANY).size());
  }

  /**
   * Returns the servers and nodes of the grid, and the paths that the nodes use. Nodes are polled
   * only because of this call, and at most every 2 s. It waits up to 1.5 s for their reports, and
   * later ones appear in the next call.
   */
  public GridView view() throws InterruptedException {
    collector.collect(poller::requestStatus);
    return GridView.of(directory, collector, peers);
  }

  /** Returns the counters as they are now. */
  public Counters counters() {
    return new Counters(
        nodes.size(), router.routed(), relay.links(), relay.bytes(), refusals.count());
  }

  /** Waits until {@link #close} has been called and is done. */
  public void awaitClosed() throws InterruptedException {
    closed.await();
  }

  /** Breaks every connection and frees the port, which a new rendezvous can then take at once. */
  @Override
  public void close() {
    acceptor.close();
    tasks.close();
    relay.close();
    reservations.save();
    closed.countDown();
  }

  /** Checks a replacement for the server's own ticket, and announces and logs the renewal. */
  private record TicketRenewalListener(Keyring keyring, Directory directory, EventLog log)
      implements Keyring.Listener {
    @Override
    public void check(Ticket replacement) throws ConfigException {
      String site = keyring.ticket().credential().site();
      if (!replacement.credential().serves(site)) {
        throw new ConfigException(
            "the new %s would turn away nodes that are served now; restart to narrow it"
                .formatted(replacement));
      }
    }

    @Override
    public void renewed(String message) {
      directory.announceTicket();
      log.event(message);
    }

    @Override
    public void warn(String warning) {
      LOG.warn(warning);
    }
  }
}
