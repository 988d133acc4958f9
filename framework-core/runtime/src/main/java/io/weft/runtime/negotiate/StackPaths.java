package io.weft.runtime.negotiate;

import io.weft.Attempt;
import io.weft.runtime.concurrent.Clock;
import io.weft.runtime.signal.CurrentStack;
import io.weft.runtime.signal.SetupException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The path slots of one stack, by layer ID, and the races for their first paths. */
public final class StackPaths {
  private static final int MAX_SLOTS = 64;

  // Guarded by this.
  private final Map<String, PathSlot> slots = new HashMap<>();
  private final List<CompletableFuture<List<Attempt>>> firstPaths = new ArrayList<>();
  private @Nullable String whyEnded;

  /** Returns the slot of a layer that moves. Its first path may come before the layer has asked. */
  synchronized PathSlot slot(String layerId, CurrentStack currentStack, Clock clock)
      throws SetupException {
    if (whyEnded != null || (slots.size() >= MAX_SLOTS && !slots.containsKey(layerId))) {
      throw new SetupException(
          SetupException.Kind.GONE,
          whyEnded != null ? whyEnded : "it has too many layers that move");
    }
    return slots.computeIfAbsent(layerId, _ -> new PathSlot(currentStack, clock));
  }

  /** Passes on the peer's report of a stalled path, and returns whether that layer exists. */
  boolean peerReportedStall(String layerId, long path) {
    PathSlot slot;
    synchronized (this) {
      slot = slots.get(layerId);
    }
    if (slot != null) {
      slot.peerReportedStall(path);
    }
    return slot != null;
  }

  synchronized boolean needRepair() {
    for (PathSlot slot : slots.values()) {
      if (slot.needsRepair()) {
        return true;
      }
    }
    return false;
  }

  /** Asks for new paths, because the present ones have probably failed. */
  void suspect() {
    List<PathSlot> all;
    synchronized (this) {
      all = List.copyOf(slots.values());
    }
    all.stream().filter(slot -> slot.stack().isPresent()).forEach(PathSlot::suspect);
  }

  /** Adds a race for a first path, which completes with its losers unless the stack fails. */
  public synchronized void addFirstPath(CompletableFuture<List<Attempt>> firstPath) {
    firstPaths.add(firstPath);
  }

  public synchronized List<CompletableFuture<List<Attempt>>> firstPaths() {
    return List.copyOf(firstPaths);
  }

  /** Returns {@code above}, and then the candidates that lost the first races. */
  public List<Attempt> withLosers(List<Attempt> above) {
    List<Attempt> all = new ArrayList<>(above);
    firstPaths().forEach(race -> all.addAll(race.getNow(List.of())));
    return List.copyOf(all);
  }

  /** Ends the search for paths, and leaves the stack to deliver what it has. */
  void end(String reason) {
    List<PathSlot> ending;
    synchronized (this) {
      whyEnded = whyEnded != null ? whyEnded : reason;
      ending = List.copyOf(slots.values());
    }
    ending.forEach(slot -> slot.end(reason));
  }
}
