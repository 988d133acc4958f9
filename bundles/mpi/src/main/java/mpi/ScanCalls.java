package mpi;

import static io.weft.mpi.spi.Collective.*;

import io.weft.mpi.coll.CollectiveOperation;
import io.weft.mpi.engine.Context;
import java.nio.Buffer;
import org.jspecify.annotations.Nullable;

/** An intracommunicator's prefix reductions. */
abstract class ScanCalls extends PortCalls {
  ScanCalls(@Nullable Context context) {
    super(context);
  }

  /** Gives each rank the combination of the items of all ranks up to and including it. */
  public void scan(
      @Nullable Object sendbuf, @Nullable Object recvbuf, int count, Datatype type, Op op)
      throws MPIException {
    run(() -> reduction(SCAN, 0, false, sendbuf, 0, recvbuf, 0, count, type, op));
  }

  /** Starts the same without waiting. */
  public Request iScan(
      @Nullable Buffer sendbuf, @Nullable Buffer recvbuf, int count, Datatype type, Op op)
      throws MPIException {
    return start(() -> reduction(SCAN, 0, false, sendbuf, 0, recvbuf, 0, count, type, op));
  }

  /** Scans in place: the result replaces each rank's items. */
  public void scan(@Nullable Object buf, int count, Datatype type, Op op) throws MPIException {
    run(() -> reduction(SCAN, 0, true, buf, 0, buf, 0, count, type, op));
  }

  /** Starts the same without waiting. */
  public Request iScan(@Nullable Buffer buf, int count, Datatype type, Op op) throws MPIException {
    return start(() -> reduction(SCAN, 0, true, buf, 0, buf, 0, count, type, op));
  }

  /** Gives each rank the combination of the items of all ranks before it. Rank 0 gets nothing. */
  public void exScan(
      @Nullable Object sendbuf, @Nullable Object recvbuf, int count, Datatype type, Op op)
      throws MPIException {
    run(() -> exclusive(sendbuf, recvbuf, count, type, op));
  }

  /** Starts the same without waiting. */
  public Request iExScan(
      @Nullable Buffer sendbuf, @Nullable Buffer recvbuf, int count, Datatype type, Op op)
      throws MPIException {
    return start(() -> exclusive(sendbuf, recvbuf, count, type, op));
  }

  /** The same in place: the result replaces the items of each rank but 0. */
  public void exScan(@Nullable Object buf, int count, Datatype type, Op op) throws MPIException {
    run(() -> reduction(EXSCAN, 0, true, buf, 0, buf, 0, count, type, op));
  }

  /** Starts the same without waiting. */
  public Request iExScan(@Nullable Buffer buf, int count, Datatype type, Op op)
      throws MPIException {
    return start(() -> reduction(EXSCAN, 0, true, buf, 0, buf, 0, count, type, op));
  }

  /** Rank 0 gets no result, so it needs no buffer for one. */
  private CollectiveOperation exclusive(
      @Nullable Object in, @Nullable Object out, int count, Datatype type, Op op) {
    boolean inPlace = out == null && context().rank() == 0;
    return reduction(EXSCAN, 0, inPlace, in, 0, inPlace ? in : out, 0, count, type, op);
  }
}
