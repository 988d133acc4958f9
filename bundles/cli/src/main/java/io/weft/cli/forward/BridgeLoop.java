package io.weft.cli.forward;

import io.weft.Poller;
import io.weft.internal.lifecycle.Threads;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * An event loop: one thread that serves any number of bridges, round-robin. It has no timer while
 * all of them are healthy, so idle ones cost no CPU.
 */
final class BridgeLoop {
  private static final Duration STALL_CHECK_INTERVAL = Duration.ofMillis(50);
  private static final Duration NO_TIMEOUT = ChronoUnit.CENTURIES.getDuration();

  private final Poller<Bridge.Side> poller;
  private final Thread thread;

  // Guarded by this.
  private final List<Runnable> tasks = new ArrayList<>();
  private @Nullable IOException stopCause;

  private volatile boolean anyTask;

  // For the loop's thread.
  private final BridgeBuffers buffers = new BridgeBuffers();
  private final Set<Bridge> bridges = new HashSet<>();
  private final SequencedSet<Bridge> awaitingTurn = new LinkedHashSet<>();
  private final Set<Bridge> mayStall = new HashSet<>();
  private Deadline nextStallCheck = Deadline.after(STALL_CHECK_INTERVAL);
  private Consumer<Bridge> windDown = _ -> {};

  private BridgeLoop(Poller<Bridge.Side> poller) {
    this.poller = poller;
    this.thread = Threads.daemons("weft-bridges").newThread(this::run);
  }

  /** Starts a loop that owns the poller, and ends when it is closed. */
  static BridgeLoop start(Poller<Bridge.Side> poller) {
    poller.dedicate();
    BridgeLoop loop = new BridgeLoop(poller);
    loop.thread.start();
    return loop;
  }

  /**
   * Takes over both ends, and completes {@code outcome} when it has closed them.
   *
   * @throws IOException if the loop has stopped; the ends are then still the caller's
   */
  void add(BridgeEnd local, BridgeEnd remote, CompletableFuture<BridgeOutcome> outcome)
      throws IOException {
    IOException stopped = submit(() -> begin(new Bridge(local, remote, buffers, outcome)));
    if (stopped != null) {
      throw new IOException(stopped.getMessage(), stopped);
    }
  }

  /** Runs a task on the loop's thread, unless the loop has stopped. Returns whether it will. */
  boolean tryExecute(Runnable task) {
    return submit(task) == null;
  }

  /** Applies an action to every bridge, and to those that are added later. */
  void windDown(Consumer<Bridge> action) {
    var _ =
        submit(
            () -> {
              windDown = action;
              forEach(bridges, action);
            });
  }

  /** Resets the bridges, and ends the thread. */
  void stop() {
    poller.close();
    Threads.join(thread, Duration.ofSeconds(10));
  }

  /** Returns null, or why the task will not run. */
  private @Nullable IOException submit(Runnable task) {
    synchronized (this) {
      if (stopCause != null) {
        return stopCause;
      }
      tasks.add(task);
      anyTask = true;
    }
    poller.wakeup();
    return null;
  }

  private void begin(Bridge bridge) {
    bridges.add(bridge);
    bridge.start(poller);
    windDown.accept(bridge);
    track(bridge);
  }

  private void run() {
    Poller.Handler<Bridge.Side> handler =
        (side, readable, writable) -> track(side.ready(readable, writable));
    IOException cause = new IOException("forwarding has failed");
    try {
      while (true) {
        runTasks();
        runTasks(); // The bridges that those have added, so that their first bytes leave together.
        poller.poll(timeout(), handler);
        for (int turns = awaitingTurn.size(); turns > 0; turns--) {
          Bridge bridge = awaitingTurn.removeFirst();
          bridge.takeTurn();
          track(bridge);
        }
        if (!mayStall.isEmpty() && nextStallCheck.expired()) {
          nextStallCheck = Deadline.after(STALL_CHECK_INTERVAL);
          forEach(mayStall, Bridge::checkProgress);
        }
      }
    } catch (ClosedChannelException e) {
      cause = new ForwardingStoppedException();
    } catch (IOException e) {
      cause = e;
    } finally {
      // After an error the poller may have lost a wake-up, so a new loop serves later bridges.
      IOException reason = cause;
      Threads.retryIfOutOfMemory(() -> abortAll(reason));
    }
  }

  private Duration timeout() {
    if (!awaitingTurn.isEmpty()) {
      return Duration.ZERO;
    }
    return mayStall.isEmpty() ? NO_TIMEOUT : STALL_CHECK_INTERVAL;
  }

  private void runTasks() {
    if (anyTask) {
      List<Runnable> due;
      synchronized (this) {
        due = List.copyOf(tasks);
        tasks.clear();
        anyTask = false;
      }
      due.forEach(Runnable::run);
    }
  }

  private void forEach(Set<Bridge> some, Consumer<Bridge> action) {
    List.copyOf(some).forEach(action.andThen(this::track));
  }

  /** Records what a bridge waits for, after each call to it. */
  private void track(Bridge bridge) {
    if (bridge.isDone()) {
      bridges.remove(bridge);
      mayStall.remove(bridge);
    }
    if (bridge.awaitsTurn()) {
      awaitingTurn.add(bridge);
    }
    if (bridge.hasStallTimeout()) {
      mayStall.add(bridge);
    }
  }

  private void abortAll(IOException cause) {
    synchronized (this) {
      stopCause = cause;
    }
    runTasks();
    forEach(bridges, bridge -> bridge.abort(cause));
    poller.close();
  }

  boolean isCurrentThread() {
    return thread.equals(Thread.currentThread());
  }

  synchronized boolean hasStopped() {
    return stopCause != null;
  }
}
