package mpi;

import io.weft.mpi.data.Buffers;
import io.weft.mpi.data.ElementType;
import io.weft.mpi.data.TypeMap;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.util.function.BiConsumer;

/** The function of a program's own {@link Op}. Override either method. */
public abstract class UserFunction {
  /** For subclasses. */
  public UserFunction() {}

  /**
   * Sets each of {@code count} items of {@code inOutVec} to {@code in op inOut}. Both are arrays of
   * the datatype's primitive.
   */
  public void call(Object inVec, Object inOutVec, int count, Datatype datatype) {
    throw new UnsupportedOperationException(
        getClass().getName() + " overrides neither form of call");
  }

  /** The same on direct buffers in this host's byte order. By default it copies them to arrays. */
  public void call(ByteBuffer in, ByteBuffer inOut, int count, Datatype datatype) {
    onArrays(in, inOut, datatype.base, (inVec, inOutVec) -> call(inVec, inOutVec, count, datatype));
  }

  static void onArrays(
      ByteBuffer in, ByteBuffer inOut, ElementType base, BiConsumer<Object, Object> function) {
    Object result = array(inOut, base);
    function.accept(array(in, base), result);
    Buffers.pack(
        result, 0, Array.getLength(result), TypeMap.of(base), MemorySegment.ofBuffer(inOut), 0);
  }

  private static Object array(ByteBuffer bytes, ElementType base) {
    int length = bytes.remaining() / base.bytes();
    Object array =
        switch (base) {
          case BOOLEAN -> new boolean[length];
          case CHAR -> new char[length];
          case SHORT -> new short[length];
          case INT -> new int[length];
          case LONG -> new long[length];
          case FLOAT -> new float[length];
          case DOUBLE -> new double[length];
          default -> new byte[length];
        };
    Buffers.unpack(
        MemorySegment.ofBuffer(bytes), 0, (long) length * base.bytes(), array, 0, TypeMap.of(base));
    return array;
  }
}
