package io.weft.internal.buffer;

import java.util.ArrayDeque;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** A bounded, thread-safe pool. It is LIFO, since the newest object is likeliest to be cached. */
public final class ObjectPool<T> implements AutoCloseable {
  private final int maxIdle;
  private final Supplier<T> factory;
  private final Consumer<T> disposer;

  // Guarded by this.
  private final ArrayDeque<T> idle = new ArrayDeque<>();
  private boolean closed;

  /** Creates an empty pool of objects that need no clean-up. */
  public ObjectPool(int maxIdle, Supplier<T> factory) {
    this(maxIdle, factory, _ -> {});
  }

  /** Creates an empty pool, which passes each object that it does not keep to {@code disposer}. */
  public ObjectPool(int maxIdle, Supplier<T> factory, Consumer<T> disposer) {
    this.maxIdle = maxIdle;
    this.factory = factory;
    this.disposer = disposer;
  }

  /** Returns an idle object, or else a new one. */
  public T take() {
    T object;
    synchronized (this) {
      object = idle.pollLast();
    }
    return object != null ? object : factory.get();
  }

  /** Takes back an object that the caller no longer uses. */
  public synchronized void give(T object) {
    if (closed || idle.size() >= maxIdle) {
      disposer.accept(object);
    } else {
      idle.addLast(object);
    }
  }

  /** Disposes of the idle objects now, and of the others as they come back. */
  @Override
  public synchronized void close() {
    closed = true;
    idle.forEach(disposer);
    idle.clear();
  }
}
