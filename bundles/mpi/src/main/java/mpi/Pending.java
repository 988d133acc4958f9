package mpi;

import io.weft.mpi.engine.Task;

/** The work behind a {@link Request}. Its arguments were checked when it was made. */
interface Pending extends Task {
  /** Starts it, or starts it again after {@link #finish}. */
  void start();

  /** Collects the outcome once {@link #advance} has returned true, or throws its error. */
  Status finish();

  /** Takes it back, if that can still be done. */
  void cancel();
}
