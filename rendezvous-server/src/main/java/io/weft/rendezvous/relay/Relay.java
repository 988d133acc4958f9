package io.weft.rendezvous.relay;

import io.weft.bootstrap.BootstrapMessage.JoinRelay;
import io.weft.internal.lifecycle.Threads;
import io.weft.rendezvous.connection.EventLog;
import io.weft.rendezvous.connection.LimitValue;
import io.weft.rendezvous.connection.Quota;
import io.weft.rendezvous.connection.RefusedException;
import io.weft.rendezvous.connection.TaskGroup;
import io.weft.rendezvous.connection.TlsConnection;
import io.weft.rendezvous.federation.ServerMessage.RelayHop;
import io.weft.spi.Deadline;
import java.io.Closeable;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;

/**
 * Pairs the connections that present the same token, and copies bytes between them. A connection
 * that names a node of another server is paired with a new connection to the next hop, whose answer
 * passes through like any other bytes.
 */
public final class Relay implements Closeable {
  private static final int MAX_LOOPS = 8;

  /** How often a waiting end checks whether its target has registered at another server. */
  private static final Duration LOOKUP_INTERVAL = Duration.ofMillis(250);

  private final LimitValue pairingTimeout;
  private final HopConnector hops;
  private final TaskGroup tasks;
  private final Quota quota;
  private final BandwidthLimiter bandwidth;
  private final LongAdder links = new LongAdder();
  private final EventLog log;

  /** One for every two cores. Each starts its thread on first use. */
  private final List<RelayLoop> loops =
      Stream.generate(RelayLoop::new)
          .limit(Math.clamp(Runtime.getRuntime().availableProcessors() / 2, 1, MAX_LOOPS))
          .toList();

  // Guarded by this.
  private final Map<String, RelayCopier> waiting = new HashMap<>();
  private final Set<RelayCopier> running = new HashSet<>();
  private long bytesOfEnded;

  public Relay(
      HopConnector hops,
      TaskGroup tasks,
      Quota quota,
      BandwidthLimiter bandwidth,
      LimitValue pairingTimeout,
      EventLog log) {
    this.hops = hops;
    this.tasks = tasks;
    this.quota = quota;
    this.bandwidth = bandwidth;
    this.pairingTimeout = pairingTimeout;
    this.log = log;
  }

  /** Joins a node to its other end, and carries its bytes until both ends are done. */
  public void serve(TlsConnection client, JoinRelay join) throws IOException {
    serve(client, join.token(), join.towards().map(node -> new RelayHop(node, 0, join.token())));
  }

  /** Serves one hop of a relayed link that comes from another server. */
  public void serve(TlsConnection client, RelayHop hop) throws IOException {
    serve(client, hop.token(), Optional.of(hop));
  }

  private void serve(TlsConnection client, byte[] token, Optional<RelayHop> hop)
      throws IOException {
    String key = HexFormat.of().formatHex(token);
    Quota.Permit permit = quota.acquire(client, key);
    try {
      RelayCopier mine = new RelayCopier(client, bandwidth.throttleOf(client), hop.isPresent());
      pair(key, mine, hop);
      if (!mine.initiator && mine.reverse().initiator) {
        // Otherwise any initiator could use up the quota of the ticket that it connects to.
        permit.exemptTicket();
      }
      run(mine);
      RelayCopier back = mine.reverse();
      log.relayed(client, back.source, hop.map(RelayHop::to), mine.bytes.sum(), back.bytes.sum());
    } finally {
      permit.release();
    }
  }

  private void run(RelayCopier copier) {
    synchronized (this) {
      running.add(copier);
    }
    try {
      copier.run();
    } finally {
      synchronized (this) {
        running.remove(copier);
        bytesOfEnded += copier.bytes.sum();
      }
    }
  }

  private void pair(String key, RelayCopier mine, Optional<RelayHop> hop) throws IOException {
    for (Deadline deadline = Deadline.after(pairingTimeout.time()); !deadline.expired(); ) {
      Optional<Long> server = hop.flatMap(onward -> hops.remoteServerOf(onward.to()));
      if (server.isPresent()) {
        joinToNextHop(mine, hops.open(server.get(), hop.orElseThrow()));
        return;
      }
      if (pairOrQueue(key, mine)) {
        links.increment();
        mine.announce();
        return;
      }
      if (awaitPartner(key, mine, hop.isPresent() ? deadline.atMost(LOOKUP_INTERVAL) : deadline)) {
        return;
      }
    }
    throw new RefusedException(
        pairingTimeout.explain("the other end did not reach the relay in time"));
  }

  private void joinToNextHop(RelayCopier mine, TlsConnection next) throws IOException {
    RelayCopier back = new RelayCopier(next, bandwidth.throttleOf(next), false);
    mine.pairWith(back, nextLoop());
    if (!tasks.start("relay-hop", () -> run(back))) {
      next.link.close();
      throw Threads.interrupted();
    }
    links.increment();
  }

  /** Returns true if the other end was waiting. */
  private synchronized boolean pairOrQueue(String key, RelayCopier mine) {
    RelayCopier other = waiting.remove(key);
    if (other != null) {
      mine.pairWith(other, nextLoop());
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
  private boolean awaitPartner(String key, RelayCopier mine, Deadline deadline) throws IOException {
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

  private synchronized boolean withdraw(String key, RelayCopier mine) {
    return waiting.remove(key, mine);
  }

  private RelayLoop nextLoop() {
    return loops.get((int) (links.sum() % loops.size()));
  }

  /** Ends the loops. The threads of the links must have ended first. */
  @Override
  public void close() {
    loops.forEach(RelayLoop::close);
  }

  public long links() {
    return links.sum();
  }

  public synchronized long bytes() {
    return bytesOfEnded + running.stream().mapToLong(copier -> copier.bytes.sum()).sum();
  }
}
