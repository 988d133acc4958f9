package mpi;

import static java.util.Objects.requireNonNull;
import static mpi.Binding.MPI_JAVA;
import static mpi.Binding.OPEN_MPI;

import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.progress.BackgroundTask;
import io.weft.mpi.progress.ProgressTask;
import org.jspecify.annotations.Nullable;

/** A call that is under way. Once a wait or a test has seen it complete, this is a null handle. */
public class Request implements Freeable {
  private final @Nullable Comm comm;
  private @Nullable RequestOperation operation;
  private boolean persistent;
  private boolean active;

  /** The outcome, once it has been collected. */
  private @Nullable Status status;

  private @Nullable Fault failure;

  Request() {
    comm = null;
  }

  Request(Comm comm, ProgressTask task) {
    this(comm, new TaskOperation(task), true);
  }

  Request(Comm comm, RequestOperation operation, boolean started) {
    this.comm = comm;
    this.operation = operation;
    persistent = !started;
    if (started) {
      begin();
    }
  }

  final void begin() {
    if (operation == null || active) {
      throw new Fault(
          ErrorClass.REQUEST, active ? "the request is active already" : "the request is null");
    }
    operation.start();
    active = true;
  }

  final boolean isActive() {
    return active;
  }

  /** The caller holds the engine's lock. */
  final boolean isComplete() {
    return !active || status != null || requireNonNull(operation).advance();
  }

  final MPIException failed(Binding binding, Fault fault) {
    return comm != null ? binding.failed(comm, fault) : binding.failed(fault);
  }

  private Status collect() {
    if (!active) {
      return new Status();
    }
    if (status == null) {
      try {
        status = requireNonNull(operation).finish();
      } catch (Fault fault) {
        failure = fault;
        status = new Status();
        status.error = fault.errorClass().code();
      }
    }
    return status;
  }

  /** As {@link #conclude}, for a caller that wants no status. */
  final void dismiss() {
    if (active && (status != null || requireNonNull(operation).needsFinish())) {
      conclude();
    } else if (active) {
      active = false;
      operation = persistent ? operation : null;
    }
  }

  /** Takes the outcome of a complete request, and makes it inactive. */
  final Status conclude() {
    try {
      Status outcome = collect();
      if (failure != null) {
        throw failure;
      }
      return outcome;
    } finally {
      active = false;
      status = null;
      failure = null;
      operation = persistent ? operation : null;
    }
  }

  @Override
  public void free() {
    RequestOperation dropped = active && status == null ? operation : null;
    operation = null;
    status = null;
    active = false;
    if (dropped != null && MPI.isRunning()) {
      MPI.progress().start(new FreedOperation(dropped));
    }
  }

  /** Takes a send or a receive back, if it has not matched. It still has to be completed. */
  public final void cancel() {
    tryCancel(OPEN_MPI);
  }

  private void tryCancel(Binding binding) {
    try {
      if (operation == null) {
        throw new Fault(ErrorClass.REQUEST, "the request is null");
      }
      operation.cancel();
    } catch (Fault fault) {
      throw failed(binding, fault);
    }
  }

  public final boolean isNull() {
    return operation == null;
  }

  /** Waits until it is complete. */
  public final Status waitStatus() {
    return await(OPEN_MPI);
  }

  final Status await(Binding binding) {
    try {
      MPI.progress().await(this::isComplete);
      return conclude();
    } catch (Fault fault) {
      throw failed(binding, fault);
    }
  }

  /** Waits until it is complete. */
  public final void waitFor() {
    waitStatus();
  }

  /** Returns its status if it is complete, and null otherwise. */
  public final @Nullable Status testStatus() {
    return poll(OPEN_MPI);
  }

  private @Nullable Status poll(Binding binding) {
    try {
      return MPI.progress().test(this::isComplete) ? conclude() : null;
    } catch (Fault fault) {
      throw failed(binding, fault);
    }
  }

  public final boolean test() {
    return testStatus() != null;
  }

  /** As {@link #testStatus}, but the request stays as it is. */
  public final @Nullable Status getStatus() {
    try {
      return MPI.progress().test(this::isComplete) ? collect() : null;
    } catch (Fault fault) {
      throw failed(OPEN_MPI, fault);
    }
  }

  /** Waits for one active request. If there is none, the index is {@link MPI#UNDEFINED}. */
  public static Status waitAnyStatus(Request[] requests) {
    return requireNonNull(RequestArrays.any(OPEN_MPI, requests, true));
  }

  /** As {@link #waitAnyStatus}, and returns the index. */
  public static int waitAny(Request[] requests) {
    return waitAnyStatus(requests).index;
  }

  /** As {@link #waitAnyStatus}, but returns null instead of waiting. */
  public static @Nullable Status testAnyStatus(Request[] requests) {
    return RequestArrays.any(OPEN_MPI, requests, false);
  }

  /** Returns the index of a request that is complete, or {@link MPI#UNDEFINED}. */
  public static int testAny(Request[] requests) {
    Status status = testAnyStatus(requests);
    return status == null ? MPI.UNDEFINED : status.index;
  }

  /** Waits for all. One that is not active has an empty status. */
  public static Status[] waitAllStatus(Request[] requests) {
    return requireNonNull(RequestArrays.all(OPEN_MPI, requests, true));
  }

  public static void waitAll(Request[] requests) {
    RequestArrays.awaitAll(OPEN_MPI, requests);
  }

  /** As {@link #waitAllStatus}, but returns null and changes none instead of waiting. */
  public static Status @Nullable [] testAllStatus(Request[] requests) {
    return RequestArrays.all(OPEN_MPI, requests, false);
  }

  /** Completes all, or none, and tells which. */
  public static boolean testAll(Request[] requests) {
    return testAllStatus(requests) != null;
  }

  /** Waits for at least one, and completes all that it can. Returns null if none is active. */
  public static Status @Nullable [] waitSomeStatus(Request[] requests) {
    return RequestArrays.some(OPEN_MPI, requests, true);
  }

  /** As {@link #waitSomeStatus}, and returns the indexes. */
  public static int @Nullable [] waitSome(Request[] requests) {
    return RequestArrays.indexes(waitSomeStatus(requests));
  }

  /** As {@link #waitSomeStatus}, but returns an empty array instead of waiting. */
  public static Status @Nullable [] testSomeStatus(Request[] requests) {
    return RequestArrays.some(OPEN_MPI, requests, false);
  }

  /** As {@link #testSomeStatus}, and returns the indexes. */
  public static int @Nullable [] testSome(Request[] requests) {
    return RequestArrays.indexes(testSomeStatus(requests));
  }

  /** The mpiJava 1.2 form of {@link #waitStatus}. */
  public Status Wait() {
    return await(MPI_JAVA);
  }

  /** The mpiJava 1.2 form of {@link #testStatus}. */
  public @Nullable Status Test() {
    return poll(MPI_JAVA);
  }

  public boolean Is_null() {
    return isNull();
  }

  public void Cancel() {
    tryCancel(MPI_JAVA);
  }

  public void Free() {
    free();
  }

  /** The mpiJava 1.2 form of {@link #waitAnyStatus}. */
  public static Status Waitany(Request[] requests) {
    return requireNonNull(RequestArrays.any(MPI_JAVA, requests, true));
  }

  /** The mpiJava 1.2 form of {@link #testAnyStatus}. It also returns null if none is active. */
  public static @Nullable Status Testany(Request[] requests) {
    Status status = RequestArrays.any(MPI_JAVA, requests, false);
    return status == null || status.index == MPI.UNDEFINED ? null : status;
  }

  /** The mpiJava 1.2 form of {@link #waitAllStatus}. */
  public static Status[] Waitall(Request[] requests) {
    return requireNonNull(RequestArrays.all(MPI_JAVA, requests, true));
  }

  /** The mpiJava 1.2 form of {@link #testAllStatus}. */
  public static Status @Nullable [] Testall(Request[] requests) {
    return RequestArrays.all(MPI_JAVA, requests, false);
  }

  /** The mpiJava 1.2 form of {@link #waitSomeStatus}. */
  public static Status @Nullable [] Waitsome(Request[] requests) {
    return RequestArrays.some(MPI_JAVA, requests, true);
  }

  /** The mpiJava 1.2 form of {@link #testSomeStatus}. The array is empty if none is active. */
  public static Status[] Testsome(Request[] requests) {
    Status[] statuses = RequestArrays.some(MPI_JAVA, requests, false);
    return statuses == null ? new Status[0] : statuses;
  }

  /** Completes an operation that nobody waits for: a receive may still have to decode objects. */
  private record FreedOperation(RequestOperation operation) implements ProgressTask {
    @Override
    public boolean advance() {
      return operation.advance() && operation.finish() != null;
    }

    @Override
    public boolean suspend(Runnable resume) {
      return operation.suspend(resume);
    }
  }

  /** A request for a background task, such as a non-blocking collective. */
  private static final class TaskOperation implements RequestOperation {
    private final ProgressTask task;
    private @Nullable BackgroundTask running;

    TaskOperation(ProgressTask task) {
      this.task = task;
    }

    @Override
    public void start() {
      running = MPI.progress().start(task);
    }

    @Override
    public boolean advance() {
      return requireNonNull(running).advance();
    }

    @Override
    public Status finish() {
      RuntimeException failure = requireNonNull(running).failure();
      if (failure != null) {
        throw failure;
      }
      return new Status();
    }

    @Override
    public void cancel() {
      throw new Fault(ErrorClass.REQUEST, "only a send or a receive can be cancelled");
    }
  }
}
