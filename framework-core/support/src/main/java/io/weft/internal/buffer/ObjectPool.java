package io.weft.internal.buffer;

import java.util.ArrayDeque;
import java.util.function.Supplier;

/** A bounded pool. It gives out the newest first, which is the likeliest to be in the cache. */
public final class ObjectPool<T> {
  private final int limit;
  private final Supplier<T> factory;

  // Guarded by itself.
  private final ArrayDeque<T> idle = new ArrayDeque<>();

  /** Makes an empty one that will hold at most {@code limit}. */
  public ObjectPool(int limit, Supplier<T> factory) {
    this.limit = limit;
    this.factory = factory;
  }

  /** Returns a spare, or else a new one. */
  public T take() {
    T object;
    synchronized (idle) {
      object = idle.pollLast();
    }
    return object != null ? object : factory.get();
  }

  /** Takes back one that the caller no longer refers to. */
  public void give(T object) {
    synchronized (idle) {
      if (idle.size() < limit) {
        idle.addLast(object);
      }
    }
  }
}
