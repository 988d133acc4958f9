package io.weft.mpi.progress;

import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * A task that any thread advances while it makes progress. Waiting for this waits for that task.
 */
public final class BackgroundTask implements ProgressTask {
  private final ProgressTask task;
  private final Runnable resume;
  private volatile boolean done;
  private @Nullable RuntimeException failure;

  BackgroundTask(ProgressTask task, Queue<BackgroundTask> runnable) {
    this.task = task;
    this.resume = () -> runnable.add(this);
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

  /** Tells whether the unfinished task will return to the runnable ones by itself. */
  boolean trySuspend() {
    return task.suspend(resume);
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
