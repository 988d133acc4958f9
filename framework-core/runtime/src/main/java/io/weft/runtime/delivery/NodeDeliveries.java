package io.weft.runtime.delivery;

import io.weft.internal.lifecycle.PeriodicTask;
import io.weft.internal.limit.FairShare;
import io.weft.runtime.signal.SetupException;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the connections of one node share for delivery: read-ahead memory, and unreported losses.
 */
public final class NodeDeliveries {
  /**
   * How long a closing node waits for closing handshakes, whose loss costs none of the
   * application's bytes.
   */
  private static final Duration CLOSE_HANDSHAKE_TIMEOUT = Duration.ofSeconds(1);

  private static final Duration DELAY = Duration.ofMillis(50);
  private static final int MAX_UNDELIVERED = 1000;
  private static final int MAX_LOSSES_NAMED = 5;
  private static final long READ_AHEAD_SHARE =
      Math.min(256 << 20, Runtime.getRuntime().maxMemory() / 8);

  /** For the unread bytes of connections that their peers have closed. */
  public final FairShare readAheadMemory = new FairShare(READ_AHEAD_SHARE, READ_AHEAD_SHARE);

  /** Connections that lost bytes, of which the application knows nothing yet. */
  private final Set<DeliveryTracker> undelivered = ConcurrentHashMap.newKeySet();

  // Guarded by this.
  private List<Runnable> delayed = new ArrayList<>();
  private @Nullable PeriodicTask timer;

  /** For the timer: the tasks that were delayed at its last run. */
  private List<Runnable> due = new ArrayList<>();

  /** Runs a task that does not block, in 50 to 100 ms, and again if memory runs out meanwhile. */
  synchronized void runShortly(Runnable task) {
    if (timer == null) {
      timer = PeriodicTask.of(DELAY, this::runDue).start();
    }
    delayed.add(task);
  }

  private void runDue() {
    for (; !due.isEmpty(); due.removeLast()) {
      due.getLast().run();
    }
    synchronized (this) {
      List<Runnable> emptied = due;
      due = delayed;
      delayed = emptied;
      if (due.isEmpty() && timer != null) {
        timer.cancel();
        timer = null;
      }
    }
  }

  void keepUndelivered(DeliveryTracker failed) {
    if (undelivered.size() < MAX_UNDELIVERED) {
      undelivered.add(failed);
    }
  }

  void markReported(DeliveryTracker failed) {
    undelivered.remove(failed);
  }

  /** Closes the connections of a closing node, and throws if bytes were lost, now or earlier. */
  public void closeAll(List<DeliveryTracker> pending, boolean exiting) throws IOException {
    pending.removeIf(delivery -> delivery.result.isDone());
    pending.forEach(
        exiting
            ? delivery -> delivery.closeAtExit(SetupException.nodeClosed().reason())
            : DeliveryTracker::close);
    // This ignores interrupts, which must not turn a clean close into a loss.
    pending.stream()
        .filter(DeliveryTracker::mustBeAwaited)
        .forEach(delivery -> delivery.result.join());
    awaitBriefly(pending.stream().map(delivery -> delivery.result));
    pending.forEach(delivery -> delivery.end(SetupException.nodeClosed().reason()));
    List<String> losses =
        Stream.concat(undelivered.stream(), pending.stream())
            .distinct()
            .map(DeliveryTracker::loss)
            .filter(Objects::nonNull)
            .toList();
    if (!losses.isEmpty()) {
      int more = losses.size() - MAX_LOSSES_NAMED;
      throw new IOException(
          losses.stream().limit(MAX_LOSSES_NAMED).collect(Collectors.joining("; "))
              + (more > 0 ? "; and " + more + " more" : ""));
    }
  }

  /** Waits a short time for closing handshakes. It ignores interrupts. */
  public static void awaitBriefly(Stream<CompletableFuture<?>> steps) {
    var all = CompletableFuture.allOf(steps.toArray(CompletableFuture[]::new));
    if (!all.isDone()) {
      all.completeOnTimeout(null, CLOSE_HANDSHAKE_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS).join();
    }
  }
}
