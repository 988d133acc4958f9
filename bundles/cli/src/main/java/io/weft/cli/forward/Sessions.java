package io.weft.cli.forward;

import io.weft.internal.limit.FairShare;
import io.weft.internal.text.Text;
import java.io.IOException;
import java.util.function.Consumer;

/**
 * Gives each caller a thread of its own, up to a limit for each ticket, and reports how it failed.
 */
final class Sessions {
  /** Each takes two threads, up to six descriptors, and up to 2 MiB while it moves bulk data. */
  static final int LIMIT = 1024;

  /** Stands for the ticket of callers on this host, which have none. */
  static final String LOCAL_CALLERS = "";

  /** What is done for one caller. */
  interface Work {
    void run() throws IOException;
  }

  private final int limit;
  private final FairShare places;
  private final FailureLog log;

  /** One ticket may have {@code limit} sessions, and then leaves a quarter as many for others. */
  Sessions(int limit, FailureLog log) {
    this.limit = limit;
    this.places = new FairShare(limit, Math.ceilDiv(limit, 4));
    this.log = log;
  }

  /**
   * Starts {@code work}, and aborts the caller if that leaves it open.
   *
   * @param turnAway gets the reason instead if there is no room, and closes the caller
   */
  void start(String ticket, End caller, Work work, Consumer<String> turnAway) {
    String reason =
        "it already carries as many connections as its limit allows"
            + (ticket.equals(LOCAL_CALLERS) ? "" : " for the ticket " + ticket)
            + ", which is at most "
            + limit;
    if (places.tryTake(ticket, 1)) {
      try {
        // A virtual thread would wait for its sockets through another thread.
        Thread.ofPlatform().daemon().name("weft-bridge").start(() -> run(ticket, caller, work));
        return;
      } catch (OutOfMemoryError e) {
        places.release(ticket, 1);
        reason = "it cannot start a thread: " + Text.reason(e);
      }
    }
    turnAway.accept(reason);
    log.add("turned a caller away: " + reason);
  }

  private void run(String ticket, End caller, Work work) {
    try {
      try {
        work.run();
      } finally {
        places.release(ticket, 1);
        caller.abort();
      }
    } catch (IOException | OutOfMemoryError e) {
      log.add(Text.reason(e));
    }
  }
}
