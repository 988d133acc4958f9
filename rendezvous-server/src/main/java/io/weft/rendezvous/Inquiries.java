package io.weft.rendezvous;

import static io.weft.rendezvous.ServerLog.LOG;

import io.weft.NodeName;
import io.weft.bootstrap.BootstrapMessage;
import io.weft.bootstrap.BootstrapMessage.Report;
import io.weft.internal.net.LocalHostName;
import io.weft.internal.text.Text;
import io.weft.rendezvous.PeerMessage.Account;
import io.weft.rendezvous.PeerMessage.Inquiry;
import io.weft.rendezvous.PeerMessage.Portrait;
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
final class Inquiries {
  /** That is at most 1,000 nodes a second, however many servers ask. */
  private static final int NODES_PER_STEP = 100;

  private static final Duration STEP = Duration.ofMillis(100);
  private static final Duration REST = Duration.ofSeconds(1);

  private final Directory directory;
  private final Residents residents;
  private final Peers peers;
  private final Tasks tasks;
  private final Census census;
  private final ServerKeys keys;
  private final String site;
  private final Map<Long, Deadline> askers = new ConcurrentHashMap<>();
  private volatile String address = "";

  // Guarded by this.
  private boolean wanted;
  private boolean sweeping;

  Inquiries(
      Directory directory,
      Residents residents,
      Peers peers,
      Tasks tasks,
      Census census,
      ServerKeys keys,
      String site) {
    this.directory = directory;
    this.residents = residents;
    this.peers = peers;
    this.tasks = tasks;
    this.census = census;
    this.keys = keys;
    this.site = site;
  }

  void listensOn(InetSocketAddress bound) {
    address = LocalHostName.describe(bound);
  }

  /** Requests the status of a server, which may be this one, and of its nodes. */
  void ask(long server) {
    route(new Inquiry(server, 0, directory.self));
  }

  /** Sends a node's report to the servers that have requested it and may see it. */
  void answer(BootstrapMessage.Entry node, Report report) {
    NodeName name = node.name();
    long incarnation = node.incarnation();
    byte[] context = Account.context(directory.self, name, incarnation);
    for (long asker : askersOf(name)) {
      try {
        byte[] body = keys.encrypt(identityOf(asker), context, report.encode());
        route(new Account(asker, 0, directory.self, name, incarnation, body));
      } catch (GeneralSecurityException e) {
        LOG.debug("cannot encrypt a report of " + name + ": " + Text.reason(e));
      }
    }
  }

  private List<Long> askersOf(NodeName node) {
    askers.values().removeIf(Deadline::expired);
    return askers.keySet().stream().filter(asker -> directory.serves(asker, node.site())).toList();
  }

  private ServerIdentity identityOf(long server) throws GeneralSecurityException {
    return directory
        .identity(server)
        .orElseThrow(() -> new GeneralSecurityException("the other server is not known"));
  }

  private void receive(Account account) {
    byte[] context = Account.context(account.from(), account.name(), account.incarnation());
    try {
      byte[] body = keys.decrypt(identityOf(account.from()), context, account.report());
      if (BootstrapMessage.decode(body) instanceof Report report) {
        census.note(account.from(), account.name(), account.incarnation(), report);
      }
    } catch (GeneralSecurityException | ProtocolException e) {
      LOG.debug("dropped a report of " + account.name() + ": " + Text.reason(e));
    }
  }

  /** Handles a message for this server. Forwards any other, unless the next link is busy. */
  void route(PeerMessage.Observation message) {
    if (message.to() != directory.self) {
      peers.towards(message.to(), message.hops()).stream()
          .findFirst()
          .ifPresent(link -> link.offerIfIdle(message.onward()));
      return;
    }
    switch (message) {
      case Inquiry inquiry -> serve(inquiry.from());
      case Portrait portrait -> census.note(portrait);
      case Account account -> receive(account);
    }
  }

  private void serve(long asker) {
    if (directory.firstHop(asker).isPresent()) {
      askers.values().removeIf(Deadline::expired);
      askers.put(asker, Deadline.after(Census.INTEREST));
      route(new Portrait(asker, 0, directory.self, site, address));
      want();
    }
  }

  private synchronized void want() {
    wanted = true;
    sweeping = sweeping || tasks.start("inquiry", this::sweepWhileWanted);
  }

  private synchronized boolean takeWish() {
    sweeping = wanted;
    wanted = false;
    return sweeping;
  }

  private void sweepWhileWanted() throws InterruptedException {
    while (takeWish()) {
      int asked = 0;
      for (LocalNode node : residents.all()) {
        if (askersOf(node.holder().name()).isEmpty()) {
          continue;
        }
        node.requestReport();
        if (++asked % NODES_PER_STEP == 0) {
          Thread.sleep(STEP);
        }
      }
      Thread.sleep(REST);
    }
  }
}
