package mpi;

import io.weft.mpi.data.Fault;
import io.weft.mpi.p2p.Transfer;
import org.jspecify.annotations.Nullable;

/** A send or a receive. It has no transfer if there is nothing to wait for. */
abstract class TransferOperation implements RequestOperation {
  @Nullable Transfer transfer;

  /** Returns the status of a transfer that was not cancelled, and is null if there was none. */
  abstract Status outcome(@Nullable Transfer done);

  @Override
  public final boolean advance() {
    return transfer == null || transfer.isDone();
  }

  @Override
  public final Status finish() {
    Transfer done = transfer;
    transfer = null;
    if (done == null) {
      return outcome(null);
    }
    try {
      Status status = done.isCancelled() ? new Status() : outcome(done);
      status.cancelled = done.isCancelled();
      check(done);
      return status;
    } finally {
      done.release();
    }
  }

  static void check(Transfer done) {
    Fault failure = done.failure();
    if (failure != null) {
      throw failure;
    }
  }

  @Override
  public final void cancel() {
    if (transfer != null) {
      transfer.cancel();
    }
  }
}
