package io.weft.mpi.p2p;

import org.jspecify.annotations.Nullable;

/** A bounded stack of objects for reuse. Guarded by the engine's lock. */
final class FreeList<T> {
  private final @Nullable Object[] free;
  private int size;

  FreeList(int capacity) {
    free = new Object[capacity];
  }

  @SuppressWarnings("unchecked") // Only put stores anything.
  @Nullable T poll() {
    if (size == 0) {
      return null;
    }
    T object = (T) free[--size];
    free[size] = null;
    return object;
  }

  void put(T object) {
    if (size < free.length) {
      free[size++] = object;
    }
  }
}
