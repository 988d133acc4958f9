package io.weft.runtime.peer;

import io.weft.Attempt;
import io.weft.runtime.concurrent.Clock;
import io.weft.spi.Assembly;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** Remembers which stacks have won, lost or been slow in races to one peer process. */
public final class RaceHistory {
  /** After this a path that lost gets another chance. */
  public static final Duration LOSS_LIFETIME = Duration.ofMinutes(1);

  private static final int MAX_ASSEMBLIES = 256;

  /** What other races have shown of a candidate, which says how long it is worth waiting for. */
  public enum Rating {
    /** It has been silent in a race that began earlier. */
    SLOW,
    UNKNOWN,
    PROVEN
  }

  private record Loss(Attempt attempt, long nanos) {}

  private final Clock clock;

  // Guarded by this.
  private final Map<Assembly, Long> wonNanos = new HashMap<>();
  private final Set<Assembly> slow = new HashSet<>();
  private long clearedNanos;
  private final Map<Assembly, Loss> losses = new HashMap<>();
  private CompletableFuture<?> settled = CompletableFuture.completedFuture(true);

  public RaceHistory(Clock clock) {
    this.clock = clock;
    this.clearedNanos = clock.nanos();
  }

  public synchronized void won(Assembly assembly) {
    makeRoom();
    losses.remove(assembly);
    slow.remove(assembly);
    wonNanos.put(assembly, clock.nanos());
  }

  /**
   * Records a loss, unless the attempt began before the last win: a timeout is reported seconds
   * late.
   */
  public synchronized void lost(Assembly assembly, Attempt attempt, long startNanos) {
    if (startNanos - wonNanos.getOrDefault(assembly, clearedNanos) < 0) {
      return;
    }
    makeRoom();
    wonNanos.remove(assembly);
    slow.remove(assembly);
    losses.put(assembly, new Loss(attempt, clock.nanos()));
  }

  /** Records that a stack is still opening though another has opened. */
  public synchronized void markSlow(Assembly assembly) {
    slow.add(assembly);
  }

  public synchronized Rating rating(Assembly assembly) {
    if (hasWon(assembly)) {
      return Rating.PROVEN;
    }
    return slow.contains(assembly) ? Rating.SLOW : Rating.UNKNOWN;
  }

  private void makeRoom() {
    if (wonNanos.size() + losses.size() >= MAX_ASSEMBLIES) {
      clear();
    }
  }

  public synchronized void clear() {
    clearedNanos = clock.nanos();
    wonNanos.clear();
    losses.clear();
    slow.clear();
  }

  public synchronized boolean hasWon(Assembly assembly) {
    return wonNanos.containsKey(assembly);
  }

  /** Returns whether it has lost, however long ago, and not won since. */
  public synchronized boolean hasLost(Assembly assembly) {
    return losses.containsKey(assembly);
  }

  /** Returns whether it has lost, or is still opening though another has opened. */
  public synchronized boolean isSuspect(Assembly assembly) {
    return slow.contains(assembly) || hasLost(assembly);
  }

  public synchronized Optional<Attempt> recentLoss(Assembly assembly) {
    Loss loss = losses.get(assembly);
    return loss == null || clock.hasPassed(LOSS_LIFETIME, loss.nanos())
        ? Optional.empty()
        : Optional.of(loss.attempt());
  }

  /** Records a race that goes on behind its first winner. */
  public synchronized void trackRace(CompletableFuture<?> race) {
    settled = CompletableFuture.allOf(settled, race);
  }

  /** Completes when the races that go on now are over. */
  public synchronized CompletableFuture<?> settled() {
    return settled;
  }
}
