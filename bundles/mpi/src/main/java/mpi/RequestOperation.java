package mpi;

import io.weft.mpi.progress.ProgressTask;

/** The work behind a {@link Request}. Its arguments were checked when it was made. */
interface RequestOperation extends ProgressTask {
  /** Starts it, or starts it again after {@link #finish}. */
  void start();

  /** Collects the outcome once {@link #advance} has returned true, or throws its error. */
  Status finish();

  /** Tells whether {@link #finish} would do more than return a status. */
  default boolean needsFinish() {
    return true;
  }

  /** Takes it back, if that can still be done. */
  void cancel();
}
