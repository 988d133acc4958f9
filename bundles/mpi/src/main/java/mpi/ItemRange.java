package mpi;

import io.weft.mpi.data.Buffers;
import io.weft.mpi.data.TypeMap;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import org.jspecify.annotations.Nullable;

/**
 * A range of items in a program's buffer, whose bounds have been checked.
 *
 * @param offset the first one's index in the buffer
 * @param map null for objects
 * @param bytes their packed size
 */
record ItemRange(
    @Nullable Object buffer,
    int offset,
    int count,
    Datatype type,
    @Nullable TypeMap map,
    long bytes) {
  static ItemRange of(
      @Nullable Object buffer, int offset, int count, @Nullable Datatype given, boolean written) {
    Datatype type = Datatype.given(given);
    if (type.holdsObjects()) {
      ObjectCodec.indexes(buffer, offset, count, type);
      return new ItemRange(buffer, offset, count, type, null, -1);
    }
    TypeMap map = type.map();
    long origin = origin(buffer, offset);
    return new ItemRange(
        buffer,
        offset,
        count,
        type,
        map,
        written
            ? Buffers.checkWritable(buffer, origin, count, map)
            : Buffers.check(buffer, origin, count, map));
  }

  static long origin(@Nullable Object buffer, int offset) {
    return offset == 0 ? 0 : (long) offset * Buffers.elementBytes(buffer);
  }

  /** Returns the program's own memory, or null if the items are not contiguous there. */
  @Nullable MemorySegment inPlace() {
    MemorySegment memory = map == null ? null : Buffers.inPlace(buffer, count, map);
    return memory == null || map == null || bytes == 0
        ? memory
        : memory.asSlice(origin(buffer, offset) + map.start(), bytes);
  }

  MemorySegment packed() {
    if (map == null) {
      return MemorySegment.ofArray(ObjectCodec.encode(buffer, offset, count, type));
    }
    MemorySegment packed = Buffers.allocate(bytes);
    Buffers.pack(buffer, origin(buffer, offset), count, map, packed, 0);
    return packed;
  }

  /** Stores packed data, and returns how many objects it had. */
  int unpack(MemorySegment packed) {
    if (map == null) {
      return ObjectCodec.decode(packed.toArray(ValueLayout.JAVA_BYTE), buffer, offset, count, type);
    }
    Buffers.unpack(packed, 0, packed.byteSize(), buffer, origin(buffer, offset), map);
    return 0;
  }
}
