package io.weft.rendezvous.session;

import static io.weft.rendezvous.connection.EventLog.LOG;

import io.weft.ConfigException;
import io.weft.internal.text.Text;
import io.weft.rendezvous.connection.EventLog;
import io.weft.rendezvous.connection.TlsConnection;
import io.weft.rendezvous.federation.PeerDialer;
import io.weft.rendezvous.federation.ServerMessage.Hello;
import io.weft.rendezvous.federation.ServerMessageCodec;
import io.weft.spi.Deadline;
import io.weft.support.link.BlockingLink;
import java.io.IOException;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;

/** Maintains the link to one configured peer, and reconnects with exponential backoff. */
public final class PeerReconnector {
  private static final long FIRST_PAUSE_MILLIS = 100;
  private static final long LONGEST_PAUSE_MILLIS = 2000;

  /** The pause after a gateway has refused access, since repeated failed logins lock accounts. */
  private static final long PAUSE_IF_FORBIDDEN_MILLIS = 300_000;

  /** A link that ends sooner does not count as a success. */
  private static final Duration STABLE_AFTER = Duration.ofSeconds(2);

  private final PeerDialer peer;
  private final ServerSessions servers;
  private final EventLog log;

  private long pauseMillis = FIRST_PAUSE_MILLIS;
  private String lastFailure = "";

  public PeerReconnector(PeerDialer peer, ServerSessions servers, EventLog log) {
    this.peer = peer;
    this.servers = servers;
    this.log = log;
  }

  /** Reconnects until the thread is interrupted, or the peer proves to be this server. */
  public void run() throws InterruptedException {
    while (attempt()) {
      Thread.sleep(ThreadLocalRandom.current().nextLong(pauseMillis / 2, pauseMillis + 1));
      pauseMillis = Math.min(2 * pauseMillis, LONGEST_PAUSE_MILLIS);
    }
    log.event("the peer " + peer + " is this rendezvous itself");
  }

  private boolean attempt() {
    try {
      TlsConnection server = peer.open(servers.hello());
      try (BlockingLink _ = server.link) {
        if (!(ServerMessageCodec.decode(
                server.receiveFrame(Deadline.after(TlsConnection.ANSWER_TIMEOUT)))
            instanceof Hello theirs)) {
          throw new ProtocolException("it did not answer as a rendezvous does");
        }
        Deadline stable = Deadline.after(STABLE_AFTER);
        boolean another = servers.link(server, theirs, Optional.of(peer));
        if (stable.expired()) {
          pauseMillis = FIRST_PAUSE_MILLIS;
          lastFailure = "";
        }
        return another;
      }
    } catch (IOException e) {
      report(e);
      return true;
    }
  }

  private void report(IOException failure) {
    // A gateway may report its refusal only during the handshake.
    Throwable cause = failure.getCause() instanceof ConfigException forbidden ? forbidden : failure;
    if (cause instanceof ConfigException) {
      pauseMillis = PAUSE_IF_FORBIDDEN_MILLIS;
    }
    String reason = Text.reason(cause);
    if (!reason.equals(lastFailure) && !Thread.currentThread().isInterrupted()) {
      LOG.warn(
          "cannot reach the peer %s: %s. This rendezvous serves its own nodes, and keeps trying"
              .formatted(peer, reason));
    }
    lastFailure = reason;
  }
}
