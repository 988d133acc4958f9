package io.weft.rendezvous;

import io.weft.bootstrap.BootstrapMessage.JoinRelay;
import io.weft.internal.lifecycle.Threads;
import io.weft.rendezvous.PeerMessage.Leg;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.LongAdder;

/**
 * Pairs the connections that present the same token, and copies bytes between them. A connection
 * that names a node of another server is paired with a new connection to the next hop, whose answer
 * passes through like any other bytes.
 */
final class Relay {
  /** How often a waiting end checks whether its target has registered at another server. */
  private static final Duration LOOK_EVERY = Duration.ofMillis(250);

  private final LimitValue pairingTimeout;
  private final Legs legs;
  private final Tasks tasks;
  private final Quota quota;
  private final Bandwidth bandwidth;
  private final LongAdder links = new LongAdder();
  private final EventLog log;

  // Guarded by this.
  private final Map<String, Pump> waiting = new HashMap<>();
  private final Set<Pump> running = new HashSet<>();
  private long bytesOfEnded;

  Relay(
      Legs legs,
      Tasks tasks,
      Quota quota,
      Bandwidth bandwidth,
      LimitValue pairingTimeout,
      EventLog log) {
    this.legs = legs;
    this.tasks = tasks;
    this.quota = quota;
    this.bandwidth = bandwidth;
    this.pairingTimeout = pairingTimeout;
    this.log = log;
  }

  /** Joins a node to its other end, and carries its bytes until both ends are done. */
  void serve(Client client, JoinRelay join) throws IOException {
    serve(client, join.token(), join.towards().map(node -> new Leg(node, 0, join.token())));
  }

  /** Serves one hop of a relayed link that comes from another server. */
  void serve(Client client, Leg leg) throws IOException {
    serve(client, leg.token(), Optional.of(leg));
  }

  private void serve(Client client, byte[] token, Optional<Leg> leg) throws IOException {
    String key = HexFormat.of().formatHex(token);
    Quota.Place place = quota.take(client, key);
    try {
      Pump mine = new Pump(client, bandwidth.shareOf(client), leg.isPresent());
      pair(key, mine, leg);
      if (!mine.calls && mine.reverse().calls) {
        // Otherwise any initiator could use up the quota of the ticket that it connects to.
        place.exemptTicket();
      }
      run(mine);
      Pump back = mine.reverse();
      log.relayed(client, back.source, leg.map(Leg::to), mine.bytes.sum(), back.bytes.sum());
    } finally {
      place.release();
    }
  }

  private void run(Pump pump) {
    synchronized (this) {
      running.add(pump);
    }
    try {
      pump.run();
    } finally {
      synchronized (this) {
        running.remove(pump);
        bytesOfEnded += pump.bytes.sum();
      }
    }
  }

  private void pair(String key, Pump mine, Optional<Leg> leg) throws IOException {
    for (Deadline deadline = Deadline.after(pairingTimeout.time()); !deadline.expired(); ) {
      Optional<Long> server = leg.flatMap(onward -> legs.elsewhere(onward.to()));
      if (server.isPresent()) {
        passOn(mine, legs.open(server.get(), leg.orElseThrow()));
        return;
      }
      if (pairOrQueue(key, mine)) {
        links.increment();
        mine.announce();
        return;
      }
      if (awaitPartner(key, mine, leg.isPresent() ? deadline.atMost(LOOK_EVERY) : deadline)) {
        return;
      }
    }
    throw new Refusal(pairingTimeout.explain("the other end did not reach the relay in time"));
  }

  private void passOn(Pump mine, Client next) throws IOException {
    Pump back = new Pump(next, bandwidth.shareOf(next), false);
    mine.pairWith(back);
    if (!tasks.start("leg", () -> run(back))) {
      next.link.close();
      throw Threads.interrupted();
    }
    links.increment();
  }

  /** Returns true if the other end was waiting. */
  private synchronized boolean pairOrQueue(String key, Pump mine) {
    Pump other = waiting.remove(key);
    if (other != null) {
      mine.pairWith(other);
      return true;
    }
    waiting.put(key, mine);
    return false;
  }

  /**
   * Returns whether the other end came in time. It waits by reading, so that a client that gives up
   * frees its place at once. A client says nothing until the second end's thread has announced the
   * pair.
   */
  private boolean awaitPartner(String key, Pump mine, Deadline deadline) throws IOException {
    try {
      mine.readAhead(deadline);
    } catch (IOException e) {
      if (!withdraw(key, mine)) {
        return true; // The copier meets any lasting failure again.
      }
      if (e instanceof SocketTimeoutException) {
        return false;
      }
      throw e;
    }
    if (withdraw(key, mine)) {
      throw new IOException("it did not wait for the other end of its relayed link");
    }
    return true;
  }

  private synchronized boolean withdraw(String key, Pump mine) {
    return waiting.remove(key, mine);
  }

  long links() {
    return links.sum();
  }

  synchronized long bytes() {
    return bytesOfEnded + running.stream().mapToLong(pump -> pump.bytes.sum()).sum();
  }
}
