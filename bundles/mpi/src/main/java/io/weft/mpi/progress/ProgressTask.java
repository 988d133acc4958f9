package io.weft.mpi.progress;

/** Work that goes on as messages come and go. */
@FunctionalInterface
public interface ProgressTask {
  /**
   * Does what can be done without waiting, and tells whether the work is finished. It is called on
   * any thread, under the engine's lock, after anything has happened. It may start transfers.
   */
  boolean advance();
}
