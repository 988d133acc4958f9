package mpi;

import io.weft.mpi.data.Fault;
import java.util.stream.Stream;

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

      MPI.engine()
          .job()
          .abort(
              fault.errorClass().code(),
              "failed in " + describeCall() + ": " + exception.getMessage());
    }
    return exception;
  }

  /** Names the program's call and its line, since a fatal error prints no stack trace. */
  private static String describeCall() {
    String library = ObjectFilter.source(Errhandler.class);
    String call = "";
    for (StackWalker.StackFrame frame :
        StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE).walk(Stream::toList)) {
      Class<?> type = frame.getDeclaringClass();
      if (type.getPackageName().matches("mpi|io\\.weft\\.mpi\\..*")
          && ObjectFilter.source(type).equals(library)) {
        call = frame.getMethodName();
      } else if (!type.getModule().isNamed()) {
        return call + " at " + frame.toStackTraceElement();
      }
    }
    return call;
  }

  /** Does nothing, since both handlers are predefined. */
  @Override
  public void free() {}
}
