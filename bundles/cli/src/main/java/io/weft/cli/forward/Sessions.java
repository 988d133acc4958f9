package io.weft.cli.forward;

import io.weft.support.Text;
import java.io.IOException;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;

/** Gives each caller a thread of its own, up to a limit, and reports how it failed. */
final class Sessions {
  /** Each takes two threads, up to six descriptors, and up to 2 MiB while it moves bulk data. */
  static final int LIMIT = 1024;

  /** What is done for one caller. */
  interface Work {
    void run() throws IOException;
  }

  private final int limit;
  private final Semaphore places;
  private final FailureLog log;

  Sessions(int limit, FailureLog log) {
    this.limit = limit;
    this.places = new Semaphore(limit);
    this.log = log;
  }

  /**
   * Starts {@code work}, and aborts the caller if that leaves it open.
   *
   * @param turnAway gets the reason instead if there is no room, and closes the caller
   */
  void start(End caller, Work work, Consumer<String> turnAway) {
    String reason = "it already carries " + limit + " connections, which is the limit";
    if (places.tryAcquire()) {
      try {
        // A virtual thread would wait for its sockets through another thread.
        Thread.ofPlatform().daemon().name("weft-bridge").start(() -> run(caller, work));
        return;
      } catch (OutOfMemoryError e) {
        places.release();
        reason = "it cannot start a thread: " + Text.reason(e);
      }
    }
    turnAway.accept(reason);
    log.add("turned a caller away: " + reason);
  }

  private void run(End caller, Work work) {
    try {
      try {
        work.run();
      } finally {
        places.release();
        caller.abort();
      }
    } catch (IOException | OutOfMemoryError e) {
      log.add(Text.reason(e));
    }
  }
}
