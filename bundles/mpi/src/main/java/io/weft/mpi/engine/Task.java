package io.weft.mpi.engine;

/** Work that goes on as messages come and go. */
@FunctionalInterface
public interface Task {
  /**
   * Does what can be done without waiting, and tells whether the work is finished. It is called on
   * any thread, under the engine's lock, after anything has happened. It may start transfers.
   */
  boolean advance();
}
