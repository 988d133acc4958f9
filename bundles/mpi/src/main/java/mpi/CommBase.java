package mpi;

import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.engine.Context;
import org.jspecify.annotations.Nullable;

/** What every part of {@link Comm} needs: its context, and what its errors do. */
abstract class CommBase {
  volatile @Nullable Context context;

  /** Null until the program sets one. */
  @Nullable Errhandler errhandler;

  CommBase(@Nullable Context context) {
    this.context = context;
  }

  final Context context() {
    MPI.session();
    Context current = context;
    if (current == null) {
      throw new Fault(
          ErrorClass.COMM, "the communicator is null, has been freed, or waits for its iDup");
    }
    return current;
  }

  /**
   * Applies the error handler, and returns what to throw. Where none was set, errors are fatal as
   * the standard says; but mpiJava 1.2 programs expect exceptions.
   */
  final MPIException failed(Fault fault) {
    confirm(true);
    Errhandler handler =
        errhandler == null && context == null ? MPI.COMM_WORLD.errhandler : errhandler;
    if (handler == null) {
      handler = Caller.find().usesOldFace() ? MPI.ERRORS_RETURN : MPI.ERRORS_ARE_FATAL;
    }
    return handler.apply(fault);
  }

  /** As {@link io.weft.mpi.engine.Engine#confirm}, for the processes that this reaches. */
  final void confirm(boolean lostOnly) {
    Context current = context;
    if (current != null && MPI.isRunning()) {
      MPI.engine().confirm(current.user().peers(), lostOnly);
    }
  }

  static String shortened(String name) {
    return name.substring(0, Math.min(name.length(), MPI.MAX_OBJECT_NAME - 1));
  }
}
