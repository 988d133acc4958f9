package mpi;

import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.data.Operator;
import io.weft.mpi.progress.ProgressTask;
import io.weft.mpi.window.OriginBuffer;
import io.weft.mpi.window.TargetBuffer;
import io.weft.mpi.window.Window;
import java.nio.Buffer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The target's side of an access to a {@link Win}. Each method checks the arguments and starts the
 * access.
 */
record WinTarget(Win win, int rank, int displacement, int count, Datatype type) {
  ProgressTask put(@Nullable Buffer origin, int orgCount, Datatype orgType) {
    return start(window -> window.put(local(origin, orgCount, orgType), remote()));
  }

  ProgressTask get(@Nullable Buffer origin, int orgCount, Datatype orgType) {
    return start(window -> window.get(local(origin, orgCount, orgType), remote()));
  }

  ProgressTask accumulate(@Nullable Buffer origin, int orgCount, Datatype orgType, Op op) {
    return start(
        window ->
            window.accumulate(local(origin, orgCount, orgType), null, remote(), operator(op)));
  }

  ProgressTask getAccumulate(
      @Nullable Buffer origin,
      int orgCount,
      Datatype orgType,
      Buffer result,
      int resultCount,
      Datatype resultType,
      Op op) {
    return start(
        window ->
            window.accumulate(
                MPI.NO_OP.equals(op) ? local(null, 0, type) : local(origin, orgCount, orgType),
                local(result, resultCount, resultType),
                remote(),
                operator(op)));
  }

  ProgressTask compareAndSwap(Buffer value, Buffer expected, Buffer result) {
    return start(
        window ->
            window.compareAndSwap(
                local(value, 1, type), local(expected, 1, type), local(result, 1, type), remote()));
  }

  private ProgressTask start(Function<Window, ProgressTask> access) {
    return win.call(rank == MPI.PROC_NULL ? _ -> () -> true : access);
  }

  private TargetBuffer remote() {
    return new TargetBuffer(rank, displacement, count, Datatype.mapOf(type));
  }

  private static OriginBuffer local(@Nullable Buffer buffer, int count, Datatype type) {
    return new OriginBuffer(buffer, count, Datatype.mapOf(type));
  }

  private static Operator operator(@Nullable Op op) {
    Operator operator = op == null ? null : op.operator();
    if (operator == null) {
      throw new Fault(ErrorClass.OP, "a window accumulates only with a predefined operation");
    }
    return operator;
  }
}
