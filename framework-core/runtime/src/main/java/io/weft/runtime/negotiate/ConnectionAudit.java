package io.weft.runtime.negotiate;

import io.weft.ConfigException;
import io.weft.ConnectFailedException;
import io.weft.EarlyConnection.Answer;
import io.weft.NodeConfig;
import io.weft.NodeName;
import io.weft.internal.audit.AuditLog;
import io.weft.internal.text.Json;
import io.weft.internal.text.Text;
import io.weft.runtime.concurrent.Futures;
import io.weft.runtime.peer.PeerProcess;
import io.weft.runtime.signal.CurrentStack;
import io.weft.runtime.signal.SetupException;
import io.weft.runtime.signal.Signal;
import io.weft.spi.FilterLink;
import io.weft.spi.Link;
import io.weft.trust.Credential;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Queues connection events for a node's audit log, since its callers also serve other streams. */
public final class ConnectionAudit {

  private static final Duration FLUSH_TIMEOUT = Duration.ofSeconds(10);

  private final @Nullable AuditLog log;
  private final String node;
  private final AtomicLong lastConnection = new AtomicLong();

  private ConnectionAudit(@Nullable AuditLog log, String node) {
    this.log = log;
    this.node = node;
  }

  public static ConnectionAudit of(NodeConfig config, NodeName node) throws ConfigException {
    Optional<Path> file = config.audit();
    return new ConnectionAudit(
        file.isEmpty() ? null : AuditLog.openQueued(file.get()), node.toString());
  }

  /**
   * Records that a stack has won, if it is a connection, and returns the link to use for it. Only
   * an audited connection has its bytes counted.
   *
   * @param answer the acceptor's. A connection that it refuses has not opened.
   */
  Link opened(
      PeerProcess peer,
      @Nullable String service,
      boolean outgoing,
      CurrentStack currentStack,
      Link top,
      CompletableFuture<Answer> answer) {
    if (log == null) {
      return top;
    }
    Json about =
        about(outgoing, peer.name, service)
            .putAll(ticket(peer.credential()))
            .put("connection", lastConnection.incrementAndGet());
    Counted counted = new Counted(top, log, about, currentStack, answer);
    Futures.whenDone(answer, counted::recordOpening);
    return counted;
  }

  /** Records a connection that two programs make themselves. No node sees it close. */
  public void openedDirectly(
      NodeName peer, Credential credential, String service, boolean outgoing) {
    if (log != null) {
      log.write(
          "open",
          about(outgoing, peer, service)
              .putAll(ticket(credential))
              .put("connection", lastConnection.incrementAndGet())
              .put("assembly", "direct"));
    }
  }

  /** Records that this node has turned down a peer's proposal of a connection. */
  void refused(PeerProcess peer, Signal.Propose proposal, SetupException why) {
    // A path that comes too late for its connection was not refused by any rule.
    if (log != null && proposal.service() != null && why.kind != SetupException.Kind.GONE) {
      log.writeRefusal(
          about(false, peer.name, Text.printable(proposal.service()))
              .putAll(ticket(peer.credential()))
              .put("assembly", Text.printable(proposal.assembly())),
          why.reason());
    }
  }

  /** Records that a caller has not proved to be that node. */
  public void untrusted(NodeName claimed, SetupException why) {
    if (log != null && why.kind == SetupException.Kind.DENIED) {
      log.writeRefusal(about(false, claimed, null), why.reason());
    }
  }

  /** Records that the application got no connection. */
  public void failed(NodeName peer, String service, ConnectFailedException why) {
    if (log != null) {
      log.write(
          "fail",
          about(true, peer, service)
              .put("cause", why.reason().name().toLowerCase(Locale.ROOT))
              .put("reason", Text.printable(Text.reason(why).replaceAll("\\s+", " "))));
    }
  }

  /** Waits until the events so far are written, unless the disk hangs. */
  public void flush() {
    if (log != null) {
      log.flush(FLUSH_TIMEOUT);
    }
  }

  private Json about(boolean outgoing, NodeName peer, @Nullable String service) {
    return new Json()
        .put("node", node)
        .put("from", outgoing ? node : peer)
        .put("to", outgoing ? peer : node)
        .put("service", service);
  }

  private static Json ticket(Credential peer) {
    return new Json()
        .put("peer_ticket", peer.id())
        .put("peer_issued_ticket", peer.originId())
        .put("peer_owner", peer.owner());
  }

  /** Counts the application's bytes, and records them when the link is closed. */
  private static final class Counted extends FilterLink {
    private final AuditLog log;
    private final Json about;
    private final CurrentStack currentStack;
    private final CompletableFuture<Answer> answer;
    private final long openedNanos = System.nanoTime();

    // Each is written in one direction's turn, and closing takes both turns.
    private long received;
    private long sent;

    /** Guarded by this. */
    private boolean recorded;

    Counted(
        Link below,
        AuditLog log,
        Json about,
        CurrentStack currentStack,
        CompletableFuture<Answer> answer) {
      super(below);
      this.answer = answer;
      this.log = log;
      this.about = about;
      this.currentStack = currentStack;
    }

    /** Writes the first event, unless it is written or the peer has refused. Returns if it is. */
    synchronized boolean recordOpening() {
      if (!recorded && answer.getNow(Answer.PENDING) != Answer.REFUSED) {
        recorded = true;
        log.write("open", new Json().putAll(about).put("assembly", currentStack.assembly()));
      }
      return recorded;
    }

    @Override
    public int read(ByteBuffer dst) throws IOException {
      int count = below.read(dst);
      if (count > 0) {
        received += count;
      }
      return count;
    }

    @Override
    public int write(ByteBuffer src) throws IOException {
      int count = below.write(src);
      sent += count;
      return count;
    }

    @Override
    public void close() {
      try {
        below.close();
      } finally {
        if (recordOpening()) {
          log.write(
              "close",
              about
                  .put("assembly", currentStack.assembly())
                  .put("sent", sent)
                  .put("received", received)
                  .put("seconds", (System.nanoTime() - openedNanos) / 1e9));
        }
      }
    }
  }
}
