package io.weft.rendezvous.status;

import static io.weft.rendezvous.connection.EventLog.LOG;

import io.weft.NodeName;
import io.weft.bootstrap.BootstrapMessage;
import io.weft.bootstrap.BootstrapMessage.Report;
import io.weft.internal.net.LocalHostName;
import io.weft.internal.text.Text;
import io.weft.rendezvous.connection.TaskGroup;
import io.weft.rendezvous.federation.Directory;
import io.weft.rendezvous.federation.PeerLinks;
import io.weft.rendezvous.federation.ServerIdentity;
import io.weft.rendezvous.federation.ServerKeys;
import io.weft.rendezvous.federation.ServerMessage;
import io.weft.rendezvous.federation.ServerMessage.NodeReport;
import io.weft.rendezvous.federation.ServerMessage.ServerStatus;
import io.weft.rendezvous.federation.ServerMessage.StatusRequest;
import io.weft.rendezvous.registry.NodeHandle;
import io.weft.rendezvous.registry.NodeRegistry;
import io.weft.spi.Deadline;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Polls this server's nodes for their paths on behalf of any server that requests them, and sends
 * the reports to that server. Without a request, no thread runs and no node is polled.
 *
 * <p>A server gets only the reports of nodes whose site its ticket serves. They are encrypted for
 * it, since the route may lead through the server of another site.
 */
public final class ReportPoller {
  /** That is at most 1,000 nodes a second, however many servers ask. */
  private static final int NODES_PER_STEP = 100;

  private static final Duration STEP = Duration.ofMillis(100);
  private static final Duration SWEEP_PAUSE = Duration.ofSeconds(1);

  private final Directory directory;
  private final NodeRegistry nodes;
  private final PeerLinks peers;
  private final TaskGroup tasks;
  private final StatusCollector collector;
  private final ServerKeys keys;
  private final String site;
  private final Map<Long, Deadline> subscribers = new ConcurrentHashMap<>();
  private volatile String address = "";

  // Guarded by this.
  private boolean sweepRequested;
  private boolean sweeping;

  public ReportPoller(
      Directory directory,
      NodeRegistry nodes,
      PeerLinks peers,
      TaskGroup tasks,
      StatusCollector collector,
      ServerKeys keys,
      String site) {
    this.directory = directory;
    this.nodes = nodes;
    this.peers = peers;
    this.tasks = tasks;
    this.collector = collector;
    this.keys = keys;
    this.site = site;
  }

  public void listensOn(InetSocketAddress bound) {
    address = LocalHostName.describe(bound);
  }

  /** Requests the status of a server, which may be this one, and of its nodes. */
  public void requestStatus(long server) {
    route(new StatusRequest(server, 0, directory.self));
  }

  /** Sends a node's report to the servers that have requested it and may see it. */
  public void publish(BootstrapMessage.Entry node, Report report) {
    NodeName name = node.name();
    long incarnation = node.incarnation();
    byte[] context = NodeReport.context(directory.self, name, incarnation);
    for (long subscriber : subscribersOf(name)) {
      try {
        byte[] body = keys.encrypt(identityOf(subscriber), context, report.encode());
        route(new NodeReport(subscriber, 0, directory.self, name, incarnation, body));
      } catch (GeneralSecurityException e) {
        LOG.debug("cannot encrypt a report of " + name + ": " + Text.reason(e));
      }
    }
  }

  private List<Long> subscribersOf(NodeName node) {
    subscribers.values().removeIf(Deadline::expired);
    return subscribers.keySet().stream()
        .filter(subscriber -> directory.serves(subscriber, node.site()))
        .toList();
  }

  private ServerIdentity identityOf(long server) throws GeneralSecurityException {
    return directory
        .identity(server)
        .orElseThrow(() -> new GeneralSecurityException("the other server is not known"));
  }

  private void receive(NodeReport encrypted) {
    byte[] context =
        NodeReport.context(encrypted.from(), encrypted.name(), encrypted.incarnation());
    try {
      byte[] body = keys.decrypt(identityOf(encrypted.from()), context, encrypted.report());
      if (BootstrapMessage.decode(body) instanceof Report report) {
        collector.add(encrypted.from(), encrypted.name(), encrypted.incarnation(), report);
      }
    } catch (GeneralSecurityException | ProtocolException e) {
      LOG.debug("dropped a report of " + encrypted.name() + ": " + Text.reason(e));
    }
  }

  /** Handles a message for this server. Forwards any other, unless the next link is busy. */
  public void route(ServerMessage.StatusMessage message) {
    if (message.to() != directory.self) {
      peers.towards(message.to(), message.hops()).stream()
          .findFirst()
          .ifPresent(link -> link.offerIfIdle(message.onward()));
      return;
    }
    switch (message) {
      case StatusRequest request -> serve(request.from());
      case ServerStatus status -> collector.add(status);
      case NodeReport encrypted -> receive(encrypted);
    }
  }

  private void serve(long subscriber) {
    if (directory.nextHop(subscriber).isPresent()) {
      subscribers.values().removeIf(Deadline::expired);
      subscribers.put(subscriber, Deadline.after(StatusCollector.SUBSCRIPTION_TIME));
      route(new ServerStatus(subscriber, 0, directory.self, site, address));
      requestSweep();
    }
  }

  private synchronized void requestSweep() {
    sweepRequested = true;
    sweeping = sweeping || tasks.start("status", this::sweepWhileRequested);
  }

  private synchronized boolean takeRequest() {
    sweeping = sweepRequested;
    sweepRequested = false;
    return sweeping;
  }

  private void sweepWhileRequested() throws InterruptedException {
    while (takeRequest()) {
      int asked = 0;
      for (NodeHandle node : nodes.all()) {
        if (subscribersOf(node.registration().name()).isEmpty()) {
          continue;
        }
        node.requestReport();
        if (++asked % NODES_PER_STEP == 0) {
          Thread.sleep(STEP);
        }
      }
      Thread.sleep(SWEEP_PAUSE);
    }
  }
}
