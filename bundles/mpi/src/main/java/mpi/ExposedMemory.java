package mpi;

import io.weft.mpi.data.Buffers;
import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import java.lang.foreign.MemorySegment;
import java.nio.Buffer;
import org.jspecify.annotations.Nullable;

/** The memory of a window at one rank, and the bytes of one step of displacement in it. */
record ExposedMemory(MemorySegment memory, long unit) {
  /** Takes a buffer's first elements, as far as it has them, or else allocates them if told to. */
  static ExposedMemory of(@Nullable Buffer base, int size, int dispUnit, boolean allocates) {
    if (size < 0) {
      throw new Fault(ErrorClass.SIZE, "the size " + size + " is negative");
    }
    if (dispUnit <= 0) {
      throw new Fault(
          ErrorClass.DISP, "the unit of displacement is " + dispUnit + ", and must be positive");
    }
    if (base != null && base.isReadOnly()) {
      throw new Fault(ErrorClass.BUFFER, "a window's buffer cannot be read-only");
    }
    long element = Buffers.elementBytes(base);
    long bytes = size * element;
    MemorySegment memory =
        base == null && (size == 0 || allocates) ? Buffers.NOTHING : Buffers.segment(base);
    if (bytes <= memory.byteSize()) {
      return new ExposedMemory(memory.asSlice(0, bytes), dispUnit * element);
    }
    return new ExposedMemory(allocates ? Buffers.allocate(bytes) : memory, dispUnit * element);
  }
}
