package io.weft.cli.transfer;

import io.weft.Connection;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.limit.FairShare;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.function.Consumer;

/** Limits how many incoming transfers run and wait, with a share for each ticket. Thread-safe. */
public final class SenderQueue {
  /** For one ticket, and as many again for all others. Each takes 512 KiB of buffers. */
  static final int MAX_RUNNING = 16;

  private static final int MAX_WAITING = 1024;

  private final Consumer<Connection> server;
  private final FairShare running = new FairShare(MAX_RUNNING, MAX_RUNNING);
  private final FairShare queued = new FairShare(MAX_WAITING, MAX_WAITING);
  private final Deque<Connection> waiting = new ArrayDeque<>();

  /** {@code server} serves and closes a connection, on a new thread for each. */
  public SenderQueue(Consumer<Connection> server) {
    this.server = server;
  }

  /** Queues a connection, or returns false if too many with its ticket are waiting. */
  public synchronized boolean offer(Connection connection) {
    if (!queued.tryTake(connection.peerTicket(), 1)) {
      return false;
    }
    waiting.add(connection);
    startWaiting();
    return true;
  }

  private void startWaiting() {
    for (Iterator<Connection> queue = waiting.iterator(); queue.hasNext(); ) {
      Connection connection = queue.next();
      String ticket = connection.peerTicket();
      if (running.tryTake(ticket, 1)) {
        queue.remove();
        queued.release(ticket, 1);
        // File I/O would hold a virtual thread's carrier, which the node's own threads need.
        if (!Threads.tryStartDaemon("weft-receive", () -> serve(connection, ticket))) {
          running.release(ticket, 1);
          connection.abort();
        }
      }
    }
  }

  private void serve(Connection connection, String ticket) {
    try {
      server.accept(connection);
    } finally {
      synchronized (this) {
        running.release(ticket, 1);
        startWaiting();
      }
    }
  }
}
