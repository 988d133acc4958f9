package io.weft.cli.forward;

import io.weft.ConnectFailedException;
import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.Node;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Joins each caller at an entrance to a new connection to one target. */
public final class Forwarder {
  private static final Duration LOOK_EVERY = Duration.ofMillis(250);

  private Forwarder() {}

  /**
   * Serves callers until the entrance is closed.
   *
   * @param holds whether the node waits for an absent target
   */
  public static void serve(Entrance entrance, Node node, Target target, boolean holds)
      throws IOException, InterruptedException {
    Sessions sessions = new Sessions(Sessions.LIMIT, entrance.log());
    entrance.serve(
        caller ->
            sessions.start(
                Sessions.LOCAL_CALLERS,
                caller,
                () -> target.carry(caller, node, connect(caller, node, target, holds)),
                _ -> caller.abort()));
  }

  private static Connection connect(SocketEnd caller, Node node, Target target, boolean holds)
      throws IOException {
    try {
      return target.connect(node, ConnectOptions.DEFAULTS.withWait(Duration.ZERO));
    } catch (ConnectFailedException e) {
      if (!holds || e.reason() == ConnectFailedException.Reason.REFUSED) {
        throw e;
      }
      return hold(caller, node.connectAsync(target.node(), target.service()), target);
    }
  }

  /**
   * A caller that resets has given up, so it loses its place and its request is not carried out.
   * One that closes has only finished writing.
   */
  private static Connection hold(
      SocketEnd caller, CompletableFuture<Connection> attempt, Target target) throws IOException {
    try {
      while (true) {
        boolean connected = await(attempt);
        try {
          caller.readAhead();
        } catch (IOException reset) {
          throw new IOException("a caller was reset while it was held for " + target, reset);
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
      attempt.get(LOOK_EVERY.toMillis(), TimeUnit.MILLISECONDS);
      return true;
    } catch (TimeoutException notYet) {
      return false;
    } catch (ExecutionException e) {
      throw e.getCause() instanceof IOException failure ? failure : new IOException(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("interrupted");
    }
  }
}
