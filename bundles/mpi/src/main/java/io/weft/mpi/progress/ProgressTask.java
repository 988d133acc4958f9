package io.weft.mpi.progress;

/** Work that advances without blocking as messages are sent and received. */
@FunctionalInterface
public interface ProgressTask {
  /**
   * Does what can be done without waiting, and tells whether the work is finished. It is called on
   * any thread, under the engine's lock, after anything has happened. It may start transfers.
   */
  boolean advance();
}
