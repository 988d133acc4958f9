package mpi;

import static mpi.Binding.MPI_JAVA;
import static mpi.Binding.OPEN_MPI;

import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;

/** A send or a receive that can be started many times. It lasts until it is freed. */
public final class Prequest extends Request {
  Prequest(Comm comm, RequestOperation operation) {
    super(comm, operation, false);
  }

  /** Starts it. It must not be active. */
  public void start() {
    activate(OPEN_MPI);
  }

  private void activate(Binding binding) {
    try {
      begin();
    } catch (Fault fault) {
      throw failed(binding, fault);
    }
  }

  /** Starts each, in order. */
  public static void startAll(Prequest[] requests) {
    activateAll(OPEN_MPI, requests);
  }

  private static void activateAll(Binding binding, Prequest[] requests) {
    for (Prequest request : binding.checkArray(requests, "requests")) {
      if (request == null) {
        throw binding.failed(new Fault(ErrorClass.REQUEST, "the request is null"));
      }
      request.activate(binding);
    }
  }

  public void Start() {
    activate(MPI_JAVA);
  }

  public static void Startall(Prequest[] requests) {
    activateAll(MPI_JAVA, requests);
  }
}
