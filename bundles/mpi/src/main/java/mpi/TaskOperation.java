package mpi;

import static java.util.Objects.requireNonNull;

import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.progress.BackgroundTask;
import io.weft.mpi.progress.ProgressTask;
import org.jspecify.annotations.Nullable;

/** A request for a background task, such as a non-blocking collective. */
final class TaskOperation implements RequestOperation {
  private final ProgressTask task;
  private @Nullable BackgroundTask running;

  TaskOperation(ProgressTask task) {
    this.task = task;
  }

  @Override
  public void start() {
    running = MPI.progress().start(task);
  }

  @Override
  public boolean advance() {
    return requireNonNull(running).advance();
  }

  @Override
  public Status finish() {
    RuntimeException failure = requireNonNull(running).failure();
    if (failure != null) {
      throw failure;
    }
    return new Status();
  }

  @Override
  public void cancel() {
    throw new Fault(ErrorClass.REQUEST, "only a send or a receive can be cancelled");
  }
}
