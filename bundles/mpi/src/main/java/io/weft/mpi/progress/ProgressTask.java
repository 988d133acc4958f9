package io.weft.mpi.progress;

/** Work that advances without blocking as messages are sent and received. */
@FunctionalInterface
public interface ProgressTask {
  /**
   * Does what can be done without waiting, and tells whether the work is finished. It is called on
   * any thread, under the engine's lock, after anything has happened. It may start transfers.
   */
  boolean advance();

  /**
   * Lets an unfinished task say what it waits for, so that many of them cost nothing while other
   * work advances. It is called under the engine's lock, straight after {@link #advance}.
   *
   * @return true if {@code resume} will be run, under that lock, once the task can advance. It is
   *     not advanced until then.
   */
  default boolean suspend(Runnable resume) {
    return false;
  }
}
