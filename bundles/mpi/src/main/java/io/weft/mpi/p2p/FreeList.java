package io.weft.mpi.p2p;

import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** A bounded stack of objects for reuse. Guarded by the engine's lock. */
final class FreeList<T> {
  private final ArrayDeque<T> free = new ArrayDeque<>();
  private final int capacity;

  FreeList(int capacity) {
    this.capacity = capacity;
  }

  @Nullable T poll() {
    return free.pollLast();
  }

  void put(T object) {
    if (free.size() < capacity) {
      free.add(object);
    }
  }
}
