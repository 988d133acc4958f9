package io.weft.internal.buffer;

import java.util.ArrayDeque;
import java.util.function.Supplier;

/** A bounded pool. It gives out the newest first, which is the likeliest to be in the cache. */
public final class ObjectPool<T> {
  private final int limit;
  private final Supplier<T> maker;

  // Guarded by itself.
  private final ArrayDeque<T> spares = new ArrayDeque<>();

  /** Makes an empty one that will hold at most {@code limit}. */
  public ObjectPool(int limit, Supplier<T> maker) {
    this.limit = limit;
    this.maker = maker;
  }

  /** Returns a spare, or else a new one. */
  public T take() {
    T spare;
    synchronized (spares) {
      spare = spares.pollLast();
    }
    return spare != null ? spare : maker.get();
  }

  /** Takes back one that the caller no longer refers to. */
  public void give(T spare) {
    synchronized (spares) {
      if (spares.size() < limit) {
        spares.addLast(spare);
      }
    }
  }
}
