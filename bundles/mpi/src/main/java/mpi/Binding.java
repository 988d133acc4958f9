package mpi;

import io.weft.mpi.data.Fault;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The API that a call belongs to. It decides what an error does while the program has set no
 * handler: the standard makes it fatal, but mpiJava 1.2 programs expect an exception.
 *
 * <p>Internal code throws {@link Fault}, and each public call hands that to its own binding. So a
 * call of one binding must not use a public call of the other that can fail. Calls on hot paths
 * catch the fault themselves, to allocate no lambda.
 */
enum Binding {
  /** Open MPI's Java bindings. */
  OPEN_MPI,
  /** The mpiJava 1.2 API, as MPJ Express has it. */
  MPI_JAVA;

  /** Applies the communicator's error handler, and returns what to throw. */
  MPIException failed(Comm comm, Fault fault) {
    return comm.handle(fault, this == OPEN_MPI ? MPI.ERRORS_ARE_FATAL : MPI.ERRORS_RETURN);
  }

  /** The same for a call that has no communicator. */
  MPIException failed(Fault fault) {
    return failed(MPI.COMM_WORLD, fault);
  }

  /** Returns the result of a call, or gives its fault to the communicator's error handler. */
  <T extends @Nullable Object> T get(Comm comm, Supplier<T> call) {
    try {
      return call.get();
    } catch (Fault fault) {
      throw failed(comm, fault);
    }
  }

  <T extends @Nullable Object> T get(Supplier<T> call) {
    return get(MPI.COMM_WORLD, call);
  }

  void run(Comm comm, Runnable call) {
    try {
      call.run();
    } catch (Fault fault) {
      throw failed(comm, fault);
    }
  }

  void run(Runnable call) {
    run(MPI.COMM_WORLD, call);
  }

  /** As {@link Fault#checkArray}, in a call that has no communicator. */
  <T> T checkArray(@Nullable T array, String what) {
    try {
      return Fault.checkArray(array, what);
    } catch (Fault fault) {
      throw failed(fault);
    }
  }
}
