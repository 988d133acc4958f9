package mpi;

import io.weft.mpi.data.Buffers;
import io.weft.mpi.data.MessageData;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import org.jspecify.annotations.Nullable;

/**
 * A range of items in a program's buffer, whose bounds have been checked.
 *
 * @param offset the first one's index in the buffer
 * @param data null for objects
 */
record ItemRange(
    @Nullable Object buffer, int offset, int count, Datatype type, @Nullable MessageData data) {
  static ItemRange of(
      @Nullable Object buffer, int offset, int count, @Nullable Datatype given, boolean written) {
    Datatype type = Datatype.given(given);
    if (type.holdsObjects()) {
      ObjectCodec.indexes(buffer, offset, count, type);
      return new ItemRange(buffer, offset, count, type, null);
    }
    return new ItemRange(buffer, offset, count, type, data(buffer, offset, count, type, written));
  }

  /** Checks items that are not objects, and returns their memory. */
  static MessageData data(
      @Nullable Object buffer, int offset, int count, Datatype type, boolean written) {
    return MessageData.of(buffer, origin(buffer, offset), count, type.map(), written);
  }

  static long origin(@Nullable Object buffer, int offset) {
    return offset == 0 ? 0 : (long) offset * Buffers.elementBytes(buffer);
  }

  MemorySegment packed() {
    if (data == null) {
      return MemorySegment.ofArray(ObjectCodec.encode(buffer, offset, count, type));
    }
    MemorySegment packed = Buffers.allocate(data.bytes());
    data.read(0, packed, 0, data.bytes());
    return packed;
  }

  /** Stores packed data, and returns how many objects it had. */
  int unpack(MemorySegment packed) {
    if (data == null) {
      return ObjectCodec.decode(packed.toArray(ValueLayout.JAVA_BYTE), buffer, offset, count, type);
    }
    data.write(0, packed, 0, packed.byteSize());
    return 0;
  }
}
