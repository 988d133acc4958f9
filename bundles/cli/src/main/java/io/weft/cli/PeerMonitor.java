package io.weft.cli;

import io.weft.ConnectFailedException;
import io.weft.ConnectFailedException.Reason;
import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.Node;
import io.weft.cli.agent.Connector;
import io.weft.internal.log.Log;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;

/**
 * Detects whether a peer is still there after its stream has ended, when reads can no longer tell.
 * It keeps an idle connection to the peer's ping service, which ends cleanly if the node leaves and
 * breaks if the path does.
 */
final class PeerMonitor {
  /** A node that is leaving also has no path, but is soon reported as absent. */
  private static final int TOLERATED_FAILURES = 3;

  private static final Log LOG = Log.named("io.weft.cli");
  private static final long MAX_BACKOFF_MILLIS = 5000;

  private final Connector node;
  private final String peer;
  private volatile boolean unreachable;

  PeerMonitor(Connector node, String peer) {
    this.node = node;
    this.peer = peer;
  }

  /** Returns once the peer has left the grid, and throws if it or the path to it breaks. */
  void awaitDeparture() throws IOException, InterruptedException {
    ConnectOptions now = ConnectOptions.DEFAULTS.withWait(Duration.ZERO);
    long backoffMillis = 100;
    for (int failures = 0; ; failures++) {
      Connection idle;
      try {
        idle = node.connect(peer, Node.PING_SERVICE, now);
      } catch (IOException e) {
        Reason reason = e instanceof ConnectFailedException known ? known.reason() : Reason.NO_PATH;
        unreachable = reason == Reason.NO_PATH && failures >= TOLERATED_FAILURES;
        if (reason == Reason.NO_SUCH_NODE) {
          return;
        }
        Thread.sleep(backoffMillis);
        backoffMillis = Math.min(2 * backoffMillis, MAX_BACKOFF_MILLIS);
        continue;
      }
      unreachable = false;
      try (idle) {
        LOG.debug("watching " + peer);
        idle.read(ByteBuffer.allocate(1));
        return;
      } catch (IOException e) {
        LOG.debug("the monitoring connection broke", e);
        throw broken();
      }
    }
  }

  /** Throws if the path broke before monitoring began, and has not recovered. */
  void checkReachable() throws IOException {
    if (unreachable) {
      throw broken();
    }
  }

  private IOException broken() {
    return new IOException(
        "the path to " + peer + " broke, so it may not have received all the input");
  }
}
