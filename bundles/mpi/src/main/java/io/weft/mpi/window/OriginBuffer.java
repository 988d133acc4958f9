package io.weft.mpi.window;

import io.weft.mpi.data.Buffers;
import io.weft.mpi.data.TypeMap;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Items in a buffer of the origin. */
public record OriginBuffer(@Nullable Object buffer, int count, TypeMap type) {
  static final OriginBuffer NONE = new OriginBuffer(null, 0, TypeMap.LOWER);

  /** Up to here an operand is copied at once, on which programs have come to rely. */
  private static final int COPIED_BYTES = 4096;

  long bytesToRead() {
    return Buffers.check(buffer, 0, count, type);
  }

  long roomToWrite() {
    return Buffers.checkWritable(buffer, 0, count, type);
  }

  MemorySegment packed() {
    long bytes = bytesToRead();
    MemorySegment packed = bytes > COPIED_BYTES ? inPlace(bytes) : null;
    if (packed == null) {
      packed = Buffers.allocate(bytes);
      Buffers.pack(buffer, 0, count, type, packed, 0);
    }
    return packed;
  }

  /** Returns the first bytes of the items, or null if they are not contiguous. */
  @Nullable MemorySegment inPlace(long bytes) {
    MemorySegment memory = bytes == 0 ? null : Buffers.inPlace(buffer, count, type);
    return memory == null ? null : memory.asSlice(type.start(), bytes);
  }
}
