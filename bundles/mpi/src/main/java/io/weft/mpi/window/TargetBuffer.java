package io.weft.mpi.window;

import io.weft.mpi.data.Buffers;
import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.data.TypeMap;

/**
 * Items in a target's window.
 *
 * @param displacement in the target's units
 */
public record TargetBuffer(int rank, long displacement, int count, TypeMap type) {
  long bytes() {
    Buffers.checkCount(count);
    if (type.size() > Long.MAX_VALUE / Math.max(1, count)) {
      throw new Fault(ErrorClass.COUNT, count + " items span more than 2^63 bytes");
    }
    return count * type.size();
  }
}
