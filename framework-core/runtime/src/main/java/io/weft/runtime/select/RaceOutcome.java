package io.weft.runtime.select;

import io.weft.Choice;
import io.weft.runtime.peer.RaceHistory;
import io.weft.runtime.signal.CurrentStack;
import io.weft.spi.Assembly;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** The final choice of one connection's race, once it has settled. It refers to no component. */
public final class RaceOutcome {
  private record Settled(String assembly, String controlAssembly) implements Choice {}

  private final RaceHistory history;
  private final List<Assembly> candidates;
  private final Set<Assembly> postponed;
  private volatile Assembly best;

  RaceOutcome(RaceHistory history, CandidateWaves waves, Assembly leader) {
    this.history = history;
    this.candidates = waves.candidates();
    this.postponed = waves.postponed().keySet();
    this.best = leader;
  }

  /** Creates the outcome at the acceptor, which has run no race. */
  public RaceOutcome(RaceHistory history, Assembly chosen) {
    this(history, new CandidateWaves(List.of(), new int[0], false, Map.of()), chosen);
  }

  void improve(Assembly better) {
    best = better;
  }

  /** Also waits for the other races to this peer, since this race skipped their losers. */
  public CompletableFuture<Choice> settled(CurrentStack data, CurrentStack control) {
    return history
        .settled()
        .thenApply(
            _ ->
                new Settled(
                    data.hasMoved() ? data.assembly() : choice().toString(), control.assembly()));
  }

  private Assembly choice() {
    return candidates.stream()
        .filter(one -> one.equals(best) || (postponed.contains(one) && history.hasWon(one)))
        .findFirst()
        .orElse(best);
  }
}
