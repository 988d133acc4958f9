package mpi;

import io.weft.mpi.data.Buffers;
import io.weft.mpi.data.Combiner;
import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.data.TypeMap;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;

/**
 * Gives a program's function packed items in the layout of their datatype, and packs the result.
 */
record UserCombiner(UserFunction function, boolean commutative, Datatype type, TypeMap map)
    implements Combiner {
  @Override
  public long unit() {
    return Math.max(1, map.size());
  }

  @Override
  public void combine(MemorySegment in, long inAt, MemorySegment inout, long inoutAt, long bytes) {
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
