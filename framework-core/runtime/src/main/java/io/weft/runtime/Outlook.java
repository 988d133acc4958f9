package io.weft.runtime;

import io.weft.Choice;
import io.weft.spi.Assembly;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** What one connection's race will have chosen. It refers to no component. */
final class Outlook {
  private record Settled(String assembly, String controlAssembly) implements Choice {}

  private final PathMemory memory;
  private final List<Assembly> candidates;
  private final Set<Assembly> postponed;
  private volatile Assembly best;

  Outlook(PathMemory memory, Lineup lineup, Assembly leader) {
    this.memory = memory;
    this.candidates = lineup.candidates();
    this.postponed = lineup.postponed().keySet();
    this.best = leader;
  }

  /** Makes that of a connection whose other end did the choosing. */
  Outlook(PathMemory memory, Assembly chosen) {
    this(memory, new Lineup(List.of(), new int[0], false, Map.of()), chosen);
  }

  void improve(Assembly better) {
    best = better;
  }

  /** Waits for the peer's other races too, since this one left out what was losing in them. */
  CompletableFuture<Choice> settled(Route data, Route control) {
    return memory
        .settled()
        .thenApply(
            _ ->
                new Settled(
                    data.hasMoved() ? data.assembly() : choice().toString(), control.assembly()));
  }

  private Assembly choice() {
    return candidates.stream()
        .filter(one -> one.equals(best) || (postponed.contains(one) && memory.hasWon(one)))
        .findFirst()
        .orElse(best);
  }
}
