package io.weft.cli.forward;

import io.weft.internal.lifecycle.Threads;
import io.weft.internal.limit.FairShare;
import io.weft.internal.text.Text;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Counts the clients of one service against the node's limit, and logs their failures. */
final class SessionLimiter {
  /** For one ticket. An idle session takes one or two descriptors, and no buffer. */
  static final int LIMIT = 16_384;

  /** The ticket ID under which local clients, which have no ticket, are counted. */
  static final String LOCAL_CLIENTS = "";

  /** What all services of a node share. One ticket at its limit leaves a quarter for others. */
  record Slots(int limit, FairShare shares) {
    Slots(int limit) {
      this(limit, new FairShare(limit, Math.ceilDiv(limit, 4)));
    }
  }

  /** Opens the other end for a client, and starts the bridge. */
  interface Opener {
    CompletableFuture<BridgeOutcome> open() throws IOException;
  }

  private final Slots slots;
  private final FailureLog log;
  private final AtomicInteger sessions = new AtomicInteger();

  SessionLimiter(Slots slots, FailureLog log) {
    this.slots = slots;
    this.log = log;
  }

  /**
   * Runs {@code opener} on this thread, and aborts the client if it or its future fails.
   *
   * @param reject gets the reason instead if there is no room, and closes the client
   */
  void start(String ticket, BridgeEnd client, Opener opener, Consumer<String> reject) {
    if (!slots.shares.tryTake(ticket, 1)) {
      String reason =
          "it already has as many connections as its limit allows"
              + (ticket.equals(LOCAL_CLIENTS) ? "" : " for the ticket " + ticket)
              + ", which is at most "
              + slots.limit;
      reject.accept(reason);
      logLater("rejected a client: " + reason);
      return;
    }
    sessions.incrementAndGet();
    CompletableFuture<BridgeOutcome> ended;
    try {
      ended = opener.open();
    } catch (IOException | RuntimeException | OutOfMemoryError e) {
      ended = CompletableFuture.failedFuture(e);
    }
    var _ =
        ended.whenComplete(
            (outcome, failure) -> {
              end(ticket, failure == null ? outcome.failure() : OffLoopCalls.cause(failure));
              if (failure != null) {
                client.abort();
              }
            });
  }

  private void end(String ticket, @Nullable Throwable failure) {
    sessions.decrementAndGet();
    slots.shares.release(ticket, 1);
    if (failure != null && !(failure instanceof ForwardingStoppedException)) {
      logLater(Text.reason(failure));
    }
  }

  /** This may be an event loop, and the log may be a full pipe. */
  private void logLater(String line) {
    Threads.startVirtual("weft-forward-log", () -> log.add(line));
  }

  /** Returns the number of clients, for a status line. */
  String status() {
    int count = sessions.get();
    return count + (count == 1 ? " connection" : " connections");
  }
}
