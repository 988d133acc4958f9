package mpi;

import io.weft.mpi.data.Fault;

/** What an error does: it ends the job, or it throws {@link MPIException}. */
public final class Errhandler implements Freeable {
  private final boolean fatal;

  Errhandler(boolean fatal) {
    this.fatal = fatal;
  }

  /** Ends the job if this handler is fatal. Returns what the caller should throw. */
  MPIException apply(Fault fault) {
    MPIException exception = new MPIException(fault);
    if (MPI.isRunning()) {
      MPI.engine().job().awaitEndIfEnding();
    }
    if (fatal && MPI.isRunning()) {
      Caller caller = Caller.find();
      MPI.engine()
          .job()
          .abort(
              fault.errorClass().code(),
              "failed in "
                  + caller.call()
                  + " at "
                  + caller.place()
                  + ": "
                  + exception.getMessage());
    }
    return exception;
  }

  /** Does nothing, since both handlers are predefined. */
  @Override
  public void free() {}
}
