package io.weft.internal.lifecycle;

import io.weft.internal.ffi.NativeMemory;
import java.util.ArrayDeque;
import java.util.Deque;

/** Releases native objects in the reverse of the order in which they were made. */
public final class CleanupStack implements AutoCloseable {
  private final Deque<AutoCloseable> steps = new ArrayDeque<>();

  public void add(AutoCloseable step) {
    steps.push(step);
  }

  /** Returns memory that is freed after all that is added later. */
  public NativeMemory memory() {
    NativeMemory memory = new NativeMemory();
    add(memory);
    return memory;
  }

  @Override
  public void close() {
    while (!steps.isEmpty()) {
      Resources.closeQuietly(steps.pop());
    }
  }
}
