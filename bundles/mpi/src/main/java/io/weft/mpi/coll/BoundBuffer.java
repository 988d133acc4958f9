package io.weft.mpi.coll;

import io.weft.mpi.data.Buffers;
import io.weft.mpi.data.MessageData;
import io.weft.mpi.spi.Region;
import java.lang.foreign.MemorySegment;
import java.lang.ref.SoftReference;
import java.nio.Buffer;
import org.jspecify.annotations.Nullable;

/**
 * The memory behind one kind of region during one operation: the program's buffer, or a packed copy
 * of it.
 */
final class BoundBuffer {
  /** Kept for the next operation, unless the heap runs short. */
  private @Nullable SoftReference<MemorySegment> spare;

  /** The program's buffer, while a copy serves for it. */
  private @Nullable Object buffer;

  private long origin;

  MemorySegment memory = Buffers.NOTHING;

  /** The same as an array, if it is one, from which messages are copied faster. */
  private @Nullable Object array;

  /** Where in that memory region offset 0 is. */
  long base;

  /** Uses memory of its own. */
  void reserve(long bytes) {
    MemorySegment kept = bytes == 0 ? Buffers.NOTHING : spare == null ? null : spare.get();
    if (kept == null || kept.byteSize() < bytes) {
      kept = Buffers.allocate(bytes);
      spare = new SoftReference<>(kept);
    }
    memory = kept;
    array = null;
    base = 0;
  }

  /**
   * Checks a buffer and uses it, directly if it can.
   *
   * @param read whether a copy must start with the buffer's contents
   * @param apart whether there must be a copy
   */
  void bind(
      BlockLayout layout,
      @Nullable Object buffer,
      long origin,
      boolean written,
      boolean read,
      boolean apart) {
    if (layout.bytes() == 0) {
      return;
    }
    if (!apart && layout.fitsIn(buffer)) {
      memory = Buffers.segment(buffer);
      array = buffer instanceof Buffer ? null : buffer;
      base = origin + layout.base();
      if (base >= 0
          && layout.bytes() <= memory.byteSize() - base
          && !(written && memory.isReadOnly())) {
        return;
      }
    }
    layout.check(buffer, origin, written);
    reserve(layout.bytes());
    this.buffer = buffer;
    this.origin = origin;
    if (read) {
      layout.pack(buffer, origin, memory);
    }
  }

  MessageData data(Region region) {
    return region.length() == 0
        ? MessageData.EMPTY
        : new MessageData(
            array != null ? array : memory, base + region.offset(), region.length(), null);
  }

  /** Copies from the packed copy to the buffer, if there is one. */
  void writeBack(BlockLayout layout) {
    if (buffer != null) {
      layout.unpack(memory, buffer, origin);
    }
  }

  void release() {
    buffer = null;
    array = null;
    memory = Buffers.NOTHING;
  }
}
