package io.weft.cli.forward;

import io.weft.ConnectFailedException;
import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.Node;
import io.weft.internal.lifecycle.Threads;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** The core of {@code weft forward}: it bridges each local client to one target service. */
public final class Forwarder {
  private static final Duration POLL_INTERVAL = Duration.ofMillis(250);

  private Forwarder() {}

  /**
   * Serves clients until the listener is closed.
   *
   * @param waits whether the node waits for an absent target
   */
  public static void serve(LocalListener listener, Node node, ServiceTarget target, boolean waits)
      throws IOException, InterruptedException {
    SessionLimiter sessions = new SessionLimiter(SessionLimiter.LIMIT, listener.log());
    listener.serve(
        client ->
            sessions.start(
                SessionLimiter.LOCAL_CLIENTS,
                client,
                () -> target.bridge(client, node, connect(client, node, target, waits)),
                _ -> client.abort()));
  }

  private static Connection connect(
      SocketEnd client, Node node, ServiceTarget target, boolean waits) throws IOException {
    try {
      return target.connect(node, ConnectOptions.DEFAULTS.withWait(Duration.ZERO));
    } catch (ConnectFailedException e) {
      if (!waits || e.reason() == ConnectFailedException.Reason.REFUSED) {
        throw e;
      }
      return awaitTarget(client, node.connectAsync(target.node(), target.service()), target);
    }
  }

  /**
   * Waits for an absent target. A client that resets has given up, so its data is discarded. One
   * that closes has only finished writing, and its data is still delivered.
   */
  private static Connection awaitTarget(
      SocketEnd client, CompletableFuture<Connection> attempt, ServiceTarget target)
      throws IOException {
    try {
      while (true) {
        boolean connected = await(attempt);
        try {
          client.readAhead();
        } catch (IOException reset) {
          throw new IOException("a client was reset while it waited for " + target, reset);
        }
        if (connected) {
          return attempt.join();
        }
      }
    } catch (IOException e) {
      if (!attempt.cancel(true) && !attempt.isCompletedExceptionally()) {
        attempt.join().abort();
      }
      throw e;
    }
  }

  private static boolean await(CompletableFuture<Connection> attempt) throws IOException {
    try {
      attempt.get(POLL_INTERVAL.toMillis(), TimeUnit.MILLISECONDS);
      return true;
    } catch (TimeoutException notYet) {
      return false;
    } catch (ExecutionException e) {
      throw e.getCause() instanceof IOException failure ? failure : new IOException(e);
    } catch (InterruptedException e) {
      throw Threads.interrupted();
    }
  }
}
