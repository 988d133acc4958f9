package io.weft.internal.codec;

import java.io.Closeable;
import java.util.ArrayDeque;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Lends a codec's native state for one block at a time. Blocks are independent, so memory follows
 * the number of threads that are at work, and an idle connection has none.
 */
public final class CodecStatePool<T> implements Closeable {
  private static final int MAX_IDLE = 8;

  private final Supplier<T> maker;
  private final Consumer<T> disposer;

  // Guarded by this.
  private final ArrayDeque<T> idle = new ArrayDeque<>();
  private boolean closed;

  /** Makes none until one is needed. */
  public CodecStatePool(Supplier<T> maker, Consumer<T> disposer) {
    this.maker = maker;
    this.disposer = disposer;
  }

  /** Returns one that the caller has to itself until {@link #giveBack}. */
  public T take() {
    T warm;
    synchronized (this) {
      warm = idle.pollFirst();
    }
    return warm != null ? warm : maker.get();
  }

  /** Keeps it for the next block, or frees it. */
  public synchronized void giveBack(T workspace) {
    if (closed || idle.size() >= MAX_IDLE) {
      disposer.accept(workspace);
    } else {
      idle.addFirst(workspace);
    }
  }

  /** Frees the idle ones now, and the others as they come back. */
  @Override
  public synchronized void close() {
    closed = true;
    idle.forEach(disposer);
    idle.clear();
  }
}
