package io.weft.runtime;

import io.weft.Attempt;
import io.weft.spi.Assembly;
import io.weft.spi.Deadline;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** What the races to one process have shown of the paths to it. */
final class PathMemory {
  /** After this a path that lost gets another chance. */
  private static final Duration LOSS_LASTS = Duration.ofMinutes(1);

  private static final int MAX_ASSEMBLIES = 256;

  private record Loss(Attempt attempt, Deadline forgotten) {}

  // Guarded by this.
  private final Set<Assembly> winners = new HashSet<>();
  private final Map<Assembly, Loss> losses = new HashMap<>();
  private CompletableFuture<?> settled = CompletableFuture.completedFuture(true);

  synchronized void won(Assembly assembly) {
    makeRoom();
    losses.remove(assembly);
    winners.add(assembly);
  }

  synchronized void lost(Assembly assembly, Attempt attempt) {
    makeRoom();
    winners.remove(assembly);
    losses.put(assembly, new Loss(attempt, Deadline.after(LOSS_LASTS)));
  }

  private void makeRoom() {
    if (winners.size() + losses.size() >= MAX_ASSEMBLIES) {
      clear();
    }
  }

  synchronized void clear() {
    winners.clear();
    losses.clear();
  }

  synchronized boolean hasWon(Assembly assembly) {
    return winners.contains(assembly);
  }

  synchronized Optional<Attempt> recentLoss(Assembly assembly) {
    Loss loss = losses.get(assembly);
    return loss == null || loss.forgotten().expired()
        ? Optional.empty()
        : Optional.of(loss.attempt());
  }

  /** Notes a race that goes on behind its first winner. */
  synchronized void follow(CompletableFuture<?> race) {
    settled = CompletableFuture.allOf(settled, race);
  }

  /** Completes when the races that go on now are over. */
  synchronized CompletableFuture<?> settled() {
    return settled;
  }
}
