package io.weft.cli.forward;

import io.weft.Connection;
import io.weft.Node;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.text.Text;
import io.weft.support.link.BlockingLink;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The data path between local sockets and the connections of one node. A few event loops, which
 * start when they are first needed, serve all bridges. Thread-safe.
 */
public final class Bridges implements Closeable {
  /** A loop also encrypts, so several streams need several cores. */
  private static final int MAX_LOOPS =
      Math.clamp(Runtime.getRuntime().availableProcessors() / 2, 1, 8);

  private final Node node;

  // Guarded by this.
  private final List<BridgeLoop> loops = new ArrayList<>();
  private final List<CompletableFuture<@Nullable Void>> drainWaiters = new ArrayList<>();
  private @Nullable Consumer<Bridge> windDown;
  private @Nullable IOException lastLoss;
  private int nextLoop;
  private int size;
  private boolean closed;

  /**
   * Makes an empty set. Close it before the node, which would give the peers of unfinished streams
   * a clean end.
   */
  public Bridges(Node node) {
    this.node = node;
    node.onClose(this::close);
  }

  /**
   * Takes over a connected socket and a connection of the node, and copies between them in the
   * background. A half-close is passed on as a half-close, and a failure as a reset.
   *
   * @param socketLabel starts the message of each failure of the socket
   * @return never fails. What depends on it may run on an event loop, and must not block.
   */
  public CompletableFuture<BridgeOutcome> start(
      SocketChannel socket, String socketLabel, Connection connection) {
    try {
      return start(new SocketEnd(socket, socketLabel), new ConnectionEnd(connection));
    } catch (IOException e) {
      connection.abort();
      IOException failure = new IOException(socketLabel + " broke: " + Text.reason(e), e);
      return CompletableFuture.completedFuture(new BridgeOutcome(failure, false, false));
    }
  }

  CompletableFuture<BridgeOutcome> start(BridgeEnd local, BridgeEnd remote) {
    CompletableFuture<BridgeOutcome> outcome = new CompletableFuture<>();
    CompletableFuture<BridgeOutcome> result = new CompletableFuture<>();
    var _ = outcome.thenAccept(known -> ended(known, result));
    try {
      countAndChooseLoop().add(local, remote, outcome);
    } catch (IOException | OutOfMemoryError e) {
      local.abort();
      remote.abort();
      IOException failure = e instanceof IOException io ? io : new IOException(Text.reason(e), e);
      outcome.complete(new BridgeOutcome(failure, false, false));
    }
    return result;
  }

  /**
   * Runs a task that does not block on an event loop, or on a new thread if there is none.
   *
   * @param peer the node that it is for, whose tasks share a loop
   */
  void execute(String peer, Runnable task) {
    try {
      if (chooseLoop(1, peer.hashCode()).tryExecute(task)) {
        return;
      }
    } catch (IOException | OutOfMemoryError reportedWhenTheTaskStartsABridge) {
      // The task must still close its client.
    }
    Threads.startVirtual("weft-client", task);
  }

  /** A bridge that a loop starts is for a shared link, whose writes that loop can combine. */
  private synchronized BridgeLoop countAndChooseLoop() throws IOException {
    size++;
    for (BridgeLoop loop : loops) {
      if (!closed && loop.isCurrentThread()) {
        return loop;
      }
    }
    return chooseLoop(size, nextLoop++);
  }

  /** Starts another loop if there are fewer than {@code wanted}, and otherwise picks one. */
  private synchronized BridgeLoop chooseLoop(int wanted, int choice) throws IOException {
    if (closed) {
      throw new IOException("reset a new client, since forwarding has stopped");
    }
    loops.removeIf(BridgeLoop::hasStopped);
    if (loops.size() >= Math.min(wanted, MAX_LOOPS)) {
      return loops.get(Math.floorMod(choice, loops.size()));
    }
    BridgeLoop added = BridgeLoop.start(node.newPoller());
    loops.add(added);
    if (windDown != null) {
      added.windDown(windDown);
    }
    return added;
  }

  /** Whoever waits for a drain finds each result complete, and what depends on it done. */
  private void ended(BridgeOutcome outcome, CompletableFuture<BridgeOutcome> result) {
    result.complete(outcome);
    List<CompletableFuture<@Nullable Void>> waiters = List.of();
    synchronized (this) {
      if (!outcome.delivered() && !(outcome.failure() instanceof ForwardingStoppedException)) {
        lastLoss = outcome.failure();
      }
      if (--size == 0) {
        waiters = List.copyOf(drainWaiters);
        drainWaiters.clear();
      }
    }
    waiters.forEach(waiter -> waiter.complete(null));
  }

  /** Returns how many bridges have no outcome yet. */
  public synchronized int size() {
    return size;
  }

  /**
   * Says that the local programs have exited. From now on a bridge ends once its socket's input has
   * ended and was delivered, and does not wait for the end of the peer's output.
   *
   * @param stallTimeout a bridge that copies nothing for this long is reset
   * @return completes when no bridge is left
   */
  public CompletableFuture<@Nullable Void> drain(Duration stallTimeout) {
    return windDown(bridge -> bridge.drain(stallTimeout));
  }

  /**
   * Delivers what local programs wrote before they closed, resets the other bridges, and closes.
   *
   * @throws IOException if such bytes were lost
   */
  void closeAfterDelivery() throws IOException {
    synchronized (this) {
      lastLoss = null;
    }
    windDown(bridge -> bridge.stop(BlockingLink.CLOSE_TIMEOUT)).join();
    close();
    synchronized (this) {
      if (lastLoss != null) {
        throw new IOException("a connection was not delivered: " + Text.reason(lastLoss), lastLoss);
      }
    }
  }

  private synchronized CompletableFuture<@Nullable Void> windDown(Consumer<Bridge> action) {
    windDown = action;
    loops.forEach(loop -> loop.windDown(action));
    CompletableFuture<@Nullable Void> drained = new CompletableFuture<>();
    if (size == 0) {
      drained.complete(null);
    } else {
      drainWaiters.add(drained);
    }
    return drained;
  }

  /** Resets the bridges that are still copying, and those that are started later. */
  @Override
  public void close() {
    List<BridgeLoop> running;
    synchronized (this) {
      closed = true;
      running = List.copyOf(loops);
    }
    running.forEach(BridgeLoop::stop);
  }
}
