package io.weft.runtime.bootstrap;

import io.weft.bootstrap.BootstrapMessage;
import io.weft.bootstrap.BootstrapTiming;
import io.weft.internal.framing.FrameReader;
import io.weft.internal.log.Log;
import io.weft.internal.text.Text;
import io.weft.runtime.concurrent.Futures;
import io.weft.runtime.local.LocalNode;
import io.weft.runtime.local.RevocationSync;
import io.weft.spi.Deadline;
import io.weft.support.link.BlockingLink;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Asks the other servers of a node's ticket for their revocation lists, since the one at which it
 * registers may have lost them, or may itself be revoked and withhold them.
 */
final class RevocationQueries {
  private static final Log LOG = Log.named("io.weft");

  /** The dials start with the join's own, so a server that is up has connected by then. */
  private static final Duration WAIT_FOR_CONNECT = Duration.ofMillis(100);

  private static final Duration WAIT_FOR_ANSWER = Duration.ofSeconds(1);

  /** A query costs a server a handshake, so 10,000 nodes take about a tenth of a core. */
  private static final Duration MEAN_INTERVAL = Duration.ofMinutes(10);

  /** One query to one server, on its own thread. */
  private final class Query {
    final CompletableFuture<Boolean> done = new CompletableFuture<>();
    final Thread thread;
    volatile boolean connected;

    Query(InetSocketAddress address) {
      // A virtual thread would start the JDK's pollers, for which an exiting JVM waits 0.3 s.
      thread = Thread.ofPlatform().daemon().name("weft-revocations").unstarted(() -> run(address));
    }

    private void run(InetSocketAddress address) {
      try {
        fetch(rendezvous.dialToJoin(address, () -> connected = true));
      } catch (IOException | RuntimeException e) {
        LOG.debug("the query for revocations at " + Text.hostPort(address) + " has ended", e);
      } finally {
        running.remove(address, this);
        done.complete(true);
      }
    }
  }

  private final LocalNode local;
  private final RendezvousDialer rendezvous;
  private final Map<InetSocketAddress, Query> running = new ConcurrentHashMap<>();
  private volatile boolean closed;

  // For the bootstrap channel's thread.
  private Deadline nextQuery = randomInterval();
  private int queries;

  RevocationQueries(LocalNode local, RendezvousDialer rendezvous) {
    this.local = local;
    this.rendezvous = rendezvous;
  }

  /**
   * Finds a server as {@link RendezvousDialer#find} does, and asks the others meanwhile. It waits
   * only briefly for them. An answer that comes later still counts.
   */
  RendezvousLink findAfterAskingAll() throws IOException {
    List<Query> asked = rendezvous.addresses().stream().skip(1).map(this::ask).toList();
    RendezvousLink dialled = rendezvous.find();
    Deadline connect = Deadline.after(WAIT_FOR_CONNECT);
    Deadline answer = Deadline.after(WAIT_FOR_ANSWER);
    try {
      for (Query query : asked) {
        if (!Futures.await(query.done, connect) && query.connected) {
          Futures.await(query.done, answer);
        }
      }
      return dialled;
    } catch (IOException interrupted) {
      dialled.link().close();
      throw interrupted;
    }
  }

  /** Asks the other servers in turn, one in each interval. It does not block. */
  void askOneIfDue() {
    if (nextQuery.expired()) {
      nextQuery = randomInterval();
      List<InetSocketAddress> others = rendezvous.others();
      if (!others.isEmpty()) {
        ask(others.get(queries++ % others.size()));
      }
    }
  }

  private static Deadline randomInterval() {
    long mean = MEAN_INTERVAL.toMillis();
    return Deadline.after(Duration.ofMillis(mean / 2 + LocalNode.RANDOM.nextLong(mean)));
  }

  private Query ask(InetSocketAddress address) {
    Query query = new Query(address);
    Query earlier = running.putIfAbsent(address, query);
    if (earlier != null) {
      return earlier;
    }
    query.thread.start();
    if (closed) {
      query.thread.interrupt();
    }
    return query;
  }

  /** Takes lists until the server ends the link, which comes as an exception. */
  private void fetch(RendezvousLink dialled) throws IOException {
    Deadline deadline = Deadline.after(BootstrapTiming.ANSWER_TIME);
    RevocationSync lists = new RevocationSync(local.keyring());
    try (BlockingLink link = new BlockingLink(dialled.link(), "the connection")) {
      link.write(FrameReader.frame(new BootstrapMessage.ListRevocations().encode()), deadline);
      FrameReader frames = new FrameReader(link);
      while (!deadline.expired()
          && BootstrapMessage.decode(frames.read(deadline))
              instanceof BootstrapMessage.Revoked revoked) {
        lists.receive(revoked.list());
      }
    }
  }

  void close() {
    closed = true;
    running.values().forEach(query -> query.thread.interrupt());
  }
}
