package mpi;

import io.weft.mpi.data.Fault;
import io.weft.mpi.p2p.Transfer;
import org.jspecify.annotations.Nullable;

/**
 * A send or a receive. It has no transfer if there is nothing to wait for. The results of one that
 * is done are taken while the engine's lock is held anyway, so {@link #finish} needs none.
 */
abstract class TransferOperation implements RequestOperation {
  @Nullable Transfer transfer;

  private boolean cancelled;
  private @Nullable Fault failure;

  /** Keeps the results of a transfer that has succeeded. It is called under the engine's lock. */
  void keep(Transfer done) {}

  /** Returns the status of an operation that has succeeded. */
  abstract Status outcome();

  @Override
  public final boolean advance() {
    Transfer running = transfer;
    if (running == null) {
      return true;
    }
    if (!running.isDone()) {
      return false;
    }
    cancelled = running.isCancelled();
    failure = running.failure();
    if (!cancelled && failure == null) {
      keep(running);
    }
    transfer = null;
    running.release();
    return true;
  }

  @Override
  public final boolean suspend(Runnable resume) {
    return transfer != null && transfer.suspend(resume);
  }

  @Override
  public boolean needsFinish() {
    return failure != null;
  }

  @Override
  public final Status finish() {
    if (failure != null) {
      throw failure;
    }
    Status status = cancelled ? new Status() : outcome();
    status.cancelled = cancelled;
    return status;
  }

  @Override
  public final void cancel() {
    if (transfer != null) {
      MPI.progress()
          .runLocked(
              () -> {
                if (transfer != null) {
                  transfer.cancel();
                }
              });
    }
  }
}
