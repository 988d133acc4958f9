package mpi;

import static mpi.Binding.OPEN_MPI;
import static mpi.CollectiveArguments.combiner;

import io.weft.mpi.data.Buffers;
import io.weft.mpi.data.Combiner;
import io.weft.mpi.data.ElementType;
import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.data.Operator;
import io.weft.mpi.data.TypeMap;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/** An operation for reductions. */
public final class Op implements Freeable {
  private final boolean commutative;
  private final @Nullable Operator operator;
  private @Nullable UserFunction function;
  private @Nullable User_function mpiJavaFunction;
  private @Nullable UserCombiner recent;

  Op(Operator operator) {
    this.operator = operator;
    commutative = operator != Operator.REPLACE && operator != Operator.NO_OP;
  }

  /**
   * Makes an associative operation. Unless it commutes, it is applied in the order of the ranks.
   */
  public Op(UserFunction function, boolean commute) {
    this.function = function;
    operator = null;
    commutative = commute;
  }

  /** The same for mpiJava 1.2. */
  public Op(User_function function, boolean commute) {
    this(adapt(function), commute);
    mpiJavaFunction = function;
  }

  private static UserFunction adapt(User_function old) {
    return new UserFunction() {
      @Override
      public void call(ByteBuffer in, ByteBuffer inOut, int count, Datatype type) {
        onArrays(
            in, inOut, type.mpiJavaBase, (left, right) -> old.Call(left, 0, right, 0, count, type));
      }
    };
  }

  Combiner combiner(Datatype type) {
    TypeMap map = type.map();
    if (operator != null) {
      return operator.on(map.size() == 0 ? ElementType.INT : map.element());
    }
    if (function == null) {
      throw new Fault(ErrorClass.OP, "the operation has been freed");
    }
    UserCombiner combiner = recent;
    if (combiner == null || !combiner.type().equals(type)) {
      combiner = new UserCombiner(function, commutative, type, map);
      recent = combiner;
    }
    return combiner;
  }

  /** Returns null for a program's own operation. */
  @Nullable Operator operator() {
    return operator;
  }

  /** Returns the function, if it is one of mpiJava 1.2. No other can combine objects. */
  @Nullable User_function mpiJavaFunction() {
    return mpiJavaFunction;
  }

  public boolean isCommutative() {
    return commutative;
  }

  @Override
  public void free() {
    if (function == null) {
      throw OPEN_MPI.failed(
          new Fault(ErrorClass.OP, "cannot free an operation that is predefined or null"));
    }
    function = null;
    mpiJavaFunction = null;
  }

  public boolean isNull() {
    return operator == null && function == null;
  }

  /**
   * Gives a program's function packed items in the layout of their datatype, and packs the result.
   */
  private record UserCombiner(
      UserFunction function, boolean commutative, Datatype type, TypeMap map) implements Combiner {
    @Override
    public long unit() {
      return Math.max(1, map.size());
    }

    @Override
    public void combine(
        MemorySegment in, long inAt, MemorySegment inout, long inoutAt, long bytes) {
      int count = Math.toIntExact(bytes / unit());
      if (count == 0) {
        return;
      }
      long span = Math.max(map.end(count), count * map.extent());
      if (map.start(count) < 0 || span > Buffers.MAX_PACKED_BYTES) {
        throw new Fault(
            ErrorClass.TYPE,
            "a user's operation needs items that lie between bytes 0 and 2^31 of a buffer");
      }
      try (Arena arena = Arena.ofConfined()) {
        MemorySegment left = arena.allocate(span, Long.BYTES);
        MemorySegment right = arena.allocate(span, Long.BYTES);
        Buffers.unpack(in, inAt, bytes, left, 0, map);
        Buffers.unpack(inout, inoutAt, bytes, right, 0, map);
        function.call(
            left.asByteBuffer().order(ByteOrder.nativeOrder()),
            right.asByteBuffer().order(ByteOrder.nativeOrder()),
            count,
            type);
        Buffers.pack(right, 0, count, map, inout, inoutAt);
      }
    }
  }
}
