package io.weft.mpi.window;

import io.weft.mpi.progress.ProgressTask;
import java.util.ArrayDeque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A queue of tasks for each rank, of which only the first is advanced. Under the engine's lock. */
final class RankQueues {
  private final Map<Integer, ArrayDeque<ProgressTask>> busy = new LinkedHashMap<>();

  void add(int rank, ProgressTask task) {
    busy.computeIfAbsent(rank, _ -> new ArrayDeque<>()).add(task);
  }

  void advance() {
    if (!busy.isEmpty()) {
      busy.values().removeIf(RankQueues::drain);
    }
  }

  private static boolean drain(ArrayDeque<ProgressTask> queue) {
    while (!queue.isEmpty() && queue.getFirst().advance()) {
      queue.removeFirst();
    }
    return queue.isEmpty();
  }

  /** Returns the task that was added last for a rank, unless that has finished. */
  @Nullable ProgressTask last(int rank) {
    ArrayDeque<ProgressTask> queue = busy.get(rank);
    return queue == null ? null : queue.getLast();
  }

  List<Integer> ranks() {
    return List.copyOf(busy.keySet());
  }
}
