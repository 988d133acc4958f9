package io.weft.support.foreign;

import io.weft.support.Resources;
import java.util.ArrayDeque;
import java.util.Deque;

/** Releases native objects in the reverse of the order in which they were made. */
public final class Undo implements AutoCloseable {
  private final Deque<AutoCloseable> steps = new ArrayDeque<>();

  public void add(AutoCloseable step) {
    steps.push(step);
  }

  /** Returns memory that is freed after all that is added later. */
  public Memory memory() {
    Memory memory = new Memory();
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
