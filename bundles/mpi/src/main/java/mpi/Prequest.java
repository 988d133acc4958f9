package mpi;

import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;

/** A send or a receive that can be started many times. It lasts until it is freed. */
public final class Prequest extends Request {
  Prequest(CommBase comm, Pending pending) {
    super(comm, pending, false);
  }

  @Override
  boolean isPersistent() {
    return true;
  }

  /** Starts it. It must not be active. */
  public void start() {
    try {
      begin();
    } catch (Fault fault) {
      throw failed(fault);
    }
  }

  /** Starts each, in order. */
  public static void startAll(Prequest[] requests) {
    for (Prequest request : MPI.checkArray(requests, "requests")) {
      if (request == null) {
        throw MPI.failed(new Fault(ErrorClass.REQUEST, "the request is null"));
      }
      request.start();
    }
  }

  /** The mpiJava 1.2 form of {@link #start}. */
  public void Start() {
    start();
  }

  /** The mpiJava 1.2 form of {@link #startAll}. */
  public static void Startall(Prequest[] requests) {
    startAll(requests);
  }
}
