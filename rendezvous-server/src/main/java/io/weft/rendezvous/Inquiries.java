package io.weft.rendezvous;

import io.weft.bootstrap.BootstrapMessage.Report;
import io.weft.rendezvous.PeerMessage.Account;
import io.weft.rendezvous.PeerMessage.Inquiry;
import io.weft.rendezvous.PeerMessage.Portrait;
import io.weft.spi.Deadline;
import io.weft.support.ThisHost;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Asks this server's nodes for their paths, on behalf of any server that wants to know, and sends
 * it the answers. While none does, nothing runs and no node is asked.
 */
final class Inquiries {
  /** That is at most 1,000 nodes a second, however many servers ask. */
  private static final int NODES_PER_STEP = 100;

  private static final Duration STEP = Duration.ofMillis(100);
  private static final Duration REST = Duration.ofSeconds(1);

  /** How long a server gets answers after it has asked: enough for 60,000 nodes. */
  static final Duration INTEREST = Duration.ofMinutes(1);

  private final Directory directory;
  private final Residents residents;
  private final Peers peers;
  private final Tasks tasks;
  private final Census census;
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
      String site) {
    this.directory = directory;
    this.residents = residents;
    this.peers = peers;
    this.tasks = tasks;
    this.census = census;
    this.site = site;
  }

  void listensOn(InetSocketAddress bound) {
    address = ThisHost.describe(bound);
  }

  /** Has a server, which may be this one, ask its nodes. */
  void ask(long server) {
    route(new Inquiry(server, 0, directory.self));
  }

  /** Sends a node's answer to those who have asked. */
  void answer(Session node, Report report) {
    askers.values().removeIf(Deadline::expired);
    byte[] body = report.encode();
    for (long asker : askers.keySet()) {
      route(
          new Account(asker, 0, directory.self, node.entry.name(), node.entry.incarnation(), body));
    }
  }

  /** Acts on a message, or passes it on if its link has little else to do. */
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
      case Account account -> census.note(account);
    }
  }

  private void serve(long asker) {
    if (directory.firstHop(asker).isPresent()) {
      askers.values().removeIf(Deadline::expired);
      askers.put(asker, Deadline.after(INTEREST));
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

  private void sweepWhileWanted() {
    try {
      while (takeWish()) {
        int asked = 0;
        for (Session session : residents.all()) {
          session.askForReport();
          if (++asked % NODES_PER_STEP == 0) {
            Thread.sleep(STEP);
          }
        }
        Thread.sleep(REST);
      }
    } catch (InterruptedException closing) {
      // The rendezvous is closing.
    }
  }
}
