package mpi;

import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.data.Operator;
import io.weft.mpi.engine.Task;
import io.weft.mpi.window.OriginBuffer;
import io.weft.mpi.window.TargetBuffer;
import io.weft.mpi.window.Window;
import java.nio.Buffer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A window's accesses. Each is complete after the call that ends its epoch, or a flush. */
abstract class WinAccesses extends WinBase {
  WinAccesses(Comm parent, @Nullable Exposed exposed, Info info) {
    super(parent, exposed, info);
  }

  /** Writes items into a target's window. */
  public void put(
      @Nullable Buffer origin,
      int orgCount,
      Datatype orgType,
      int targetRank,
      int targetDisp,
      int targetCount,
      Datatype targetType)
      throws MPIException {
    startPut(origin, orgCount, orgType, targetRank, targetDisp, targetCount, targetType);
  }

  /** The same with a request, which is complete when the target has done it. */
  public Request rPut(
      @Nullable Buffer origin,
      int orgCount,
      Datatype orgType,
      int targetRank,
      int targetDisp,
      int targetCount,
      Datatype targetType)
      throws MPIException {
    return new Request(
        comm, startPut(origin, orgCount, orgType, targetRank, targetDisp, targetCount, targetType));
  }

  private Task startPut(
      @Nullable Buffer origin,
      int orgCount,
      Datatype orgType,
      int targetRank,
      int targetDisp,
      int targetCount,
      Datatype targetType) {
    return access(
        targetRank,
        window ->
            window.put(
                local(origin, orgCount, orgType),
                remote(targetRank, targetDisp, targetCount, targetType)));
  }

  /** Reads items from a target's window. */
  public void get(
      @Nullable Buffer origin,
      int orgCount,
      Datatype orgType,
      int targetRank,
      int targetDisp,
      int targetCount,
      Datatype targetType)
      throws MPIException {
    startGet(origin, orgCount, orgType, targetRank, targetDisp, targetCount, targetType);
  }

  /** The same with a request, which is complete when the target has done it. */
  public Request rGet(
      @Nullable Buffer origin,
      int orgCount,
      Datatype orgType,
      int targetRank,
      int targetDisp,
      int targetCount,
      Datatype targetType)
      throws MPIException {
    return new Request(
        comm, startGet(origin, orgCount, orgType, targetRank, targetDisp, targetCount, targetType));
  }

  private Task startGet(
      @Nullable Buffer origin,
      int orgCount,
      Datatype orgType,
      int targetRank,
      int targetDisp,
      int targetCount,
      Datatype targetType) {
    return access(
        targetRank,
        window ->
            window.get(
                local(origin, orgCount, orgType),
                remote(targetRank, targetDisp, targetCount, targetType)));
  }

  /** Combines items with a target's, atomically, by a predefined operation. */
  public void accumulate(
      @Nullable Buffer origin,
      int orgCount,
      Datatype orgType,
      int targetRank,
      int targetDisp,
      int targetCount,
      Datatype targetType,
      Op op)
      throws MPIException {
    startAccumulate(origin, orgCount, orgType, targetRank, targetDisp, targetCount, targetType, op);
  }

  /** The same with a request, which is complete when the target has done it. */
  public Request rAccumulate(
      @Nullable Buffer origin,
      int orgCount,
      Datatype orgType,
      int targetRank,
      int targetDisp,
      int targetCount,
      Datatype targetType,
      Op op)
      throws MPIException {
    return new Request(
        comm,
        startAccumulate(
            origin, orgCount, orgType, targetRank, targetDisp, targetCount, targetType, op));
  }

  private Task startAccumulate(
      @Nullable Buffer origin,
      int orgCount,
      Datatype orgType,
      int targetRank,
      int targetDisp,
      int targetCount,
      Datatype targetType,
      Op op) {
    return access(
        targetRank,
        window ->
            window.accumulate(
                local(origin, orgCount, orgType),
                null,
                remote(targetRank, targetDisp, targetCount, targetType),
                operator(op)));
  }

  /**
   * As {@link #accumulate}, and fetches what the target had. {@link MPI#NO_OP} ignores the origin.
   */
  public void getAccumulate(
      @Nullable Buffer origin,
      int orgCount,
      Datatype orgType,
      Buffer resultAddr,
      int resultCount,
      Datatype resultType,
      int targetRank,
      int targetDisp,
      int targetCount,
      Datatype targetType,
      Op op)
      throws MPIException {
    startGetAccumulate(
        origin,
        orgCount,
        orgType,
        resultAddr,
        resultCount,
        resultType,
        targetRank,
        targetDisp,
        targetCount,
        targetType,
        op);
  }

  /** The same with a request, which is complete when the target has done it. */
  public Request rGetAccumulate(
      @Nullable Buffer origin,
      int orgCount,
      Datatype orgType,
      Buffer resultAddr,
      int resultCount,
      Datatype resultType,
      int targetRank,
      int targetDisp,
      int targetCount,
      Datatype targetType,
      Op op)
      throws MPIException {
    return new Request(
        comm,
        startGetAccumulate(
            origin,
            orgCount,
            orgType,
            resultAddr,
            resultCount,
            resultType,
            targetRank,
            targetDisp,
            targetCount,
            targetType,
            op));
  }

  private Task startGetAccumulate(
      @Nullable Buffer origin,
      int orgCount,
      Datatype orgType,
      Buffer resultAddr,
      int resultCount,
      Datatype resultType,
      int targetRank,
      int targetDisp,
      int targetCount,
      Datatype targetType,
      Op op) {
    return access(
        targetRank,
        window ->
            window.accumulate(
                MPI.NO_OP.equals(op)
                    ? local(null, 0, targetType)
                    : local(origin, orgCount, orgType),
                local(resultAddr, resultCount, resultType),
                remote(targetRank, targetDisp, targetCount, targetType),
                operator(op)));
  }

  /** A {@link #getAccumulate} of one item. */
  public void fetchAndOp(
      @Nullable Buffer origin,
      Buffer resultAddr,
      Datatype dataType,
      int targetRank,
      int targetDisp,
      Op op)
      throws MPIException {
    getAccumulate(
        origin, 1, dataType, resultAddr, 1, dataType, targetRank, targetDisp, 1, dataType, op);
  }

  /** Replaces one item of a target if it equals {@code compareAddr}, and fetches what it was. */
  public void compareAndSwap(
      Buffer origin,
      Buffer compareAddr,
      Buffer resultAddr,
      Datatype targetType,
      int targetRank,
      int targetDisp)
      throws MPIException {
    access(
        targetRank,
        window ->
            window.compareAndSwap(
                local(origin, 1, targetType),
                local(compareAddr, 1, targetType),
                local(resultAddr, 1, targetType),
                remote(targetRank, targetDisp, 1, targetType)));
  }

  private Task access(int targetRank, Function<Window, Task> start) {
    return ask(targetRank == MPI.PROC_NULL ? _ -> () -> true : start);
  }

  private static OriginBuffer local(@Nullable Buffer buffer, int count, Datatype type) {
    return new OriginBuffer(buffer, count, Datatype.given(type).map());
  }

  private static TargetBuffer remote(int rank, int displacement, int count, Datatype type) {
    return new TargetBuffer(rank, displacement, count, Datatype.given(type).map());
  }

  private static Operator operator(@Nullable Op op) {
    Operator operator = op == null ? null : op.operator();
    if (operator == null) {
      throw new Fault(ErrorClass.OP, "a window accumulates only with a predefined operation");
    }
    return operator;
  }
}
