package io.weft.cli.forward;

import io.weft.internal.lifecycle.Threads;
import io.weft.internal.limit.FairShare;
import io.weft.internal.text.Text;
import java.io.IOException;
import java.util.function.Consumer;

/** Runs each client's session on its own thread, up to a limit per ticket, and logs failures. */
final class SessionLimiter {
  /** Each takes two threads, up to six descriptors, and up to 2 MiB while it moves bulk data. */
  static final int LIMIT = 1024;

  /** The ticket ID under which local clients, which have no ticket, are counted. */
  static final String LOCAL_CLIENTS = "";

  /** One client's session. */
  interface Work {
    void run() throws IOException;
  }

  private final int limit;
  private final FairShare slots;
  private final FailureLog log;

  /** One ticket may have {@code limit} sessions, and then leaves a quarter as many for others. */
  SessionLimiter(int limit, FailureLog log) {
    this.limit = limit;
    this.slots = new FairShare(limit, Math.ceilDiv(limit, 4));
    this.log = log;
  }

  /**
   * Starts {@code work}, and aborts the client if that leaves it open.
   *
   * @param reject gets the reason instead if there is no room, and closes the caller
   */
  void start(String ticket, BridgeEnd client, Work work, Consumer<String> reject) {
    String reason =
        "it already has as many connections as its limit allows"
            + (ticket.equals(LOCAL_CLIENTS) ? "" : " for the ticket " + ticket)
            + ", which is at most "
            + limit;
    if (slots.tryTake(ticket, 1)) {
      try {
        // A virtual thread would wait for its sockets through another thread.
        Threads.startDaemon("weft-bridge", () -> run(ticket, client, work));
        return;
      } catch (OutOfMemoryError e) {
        slots.release(ticket, 1);
        reason = "it cannot start a thread: " + Text.reason(e);
      }
    }
    reject.accept(reason);
    log.add("rejected a client: " + reason);
  }

  private void run(String ticket, BridgeEnd client, Work work) {
    try {
      try {
        work.run();
      } finally {
        slots.release(ticket, 1);
        client.abort();
      }
    } catch (IOException | OutOfMemoryError e) {
      log.add(Text.reason(e));
    }
  }
}
