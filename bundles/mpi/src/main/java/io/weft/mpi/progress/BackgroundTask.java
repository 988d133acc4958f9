package io.weft.mpi.progress;

import org.jspecify.annotations.Nullable;

/**
 * A task that any thread advances while it makes progress. Waiting for this waits for that task.
 */
public final class BackgroundTask implements ProgressTask {
  private final ProgressTask task;
  private volatile boolean done;
  private @Nullable RuntimeException failure;

  BackgroundTask(ProgressTask task) {
    this.task = task;
  }

  /** Advances the task. An exception is kept for its owner, not thrown in the current thread. */
  boolean run() {
    try {
      done = task.advance();
    } catch (RuntimeException e) {
      failure = e;
      done = true;
    }
    return done;
  }

  @Override
  public boolean advance() {
    return done;
  }

  /** Returns what the finished task threw, if anything. */
  public @Nullable RuntimeException failure() {
    return failure;
  }
}
