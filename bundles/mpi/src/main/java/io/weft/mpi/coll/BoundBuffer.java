package io.weft.mpi.coll;

import io.weft.mpi.data.Buffers;
import io.weft.mpi.data.MessageData;
import io.weft.mpi.data.TypeMap;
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

  /**
   * The same as an array, from which messages are copied faster, or the scattered items' buffer.
   */
  private @Nullable Object direct;

  private MessageData.@Nullable Scattered scattered;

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
    direct = null;
    base = 0;
  }

  /**
   * Checks a buffer and uses it directly, if it can.
   *
   * @param onlyMoves whether it may have gaps, since {@link #memory} will not be used
   */
  boolean bindDirectly(
      BlockLayout layout,
      @Nullable Object buffer,
      long origin,
      boolean written,
      boolean onlyMoves) {
    if (layout.bytes() == 0) {
      return true;
    }
    if (layout.fitsIn(buffer)) {
      memory = Buffers.segment(buffer);
      direct = buffer instanceof Buffer ? null : buffer;
      base = origin + layout.base();
      return base >= 0
          && layout.bytes() <= memory.byteSize() - base
          && !(written && memory.isReadOnly());
    }
    TypeMap type = layout.piecewise();
    if (type == null || !onlyMoves) {
      return false;
    }
    layout.check(buffer, origin, written);
    direct = buffer;
    base = 0;
    scattered = new MessageData.Scattered(type, origin);
    return true;
  }

  /**
   * Checks a buffer and uses a packed copy of it.
   *
   * @param read whether the copy must start with the buffer's contents
   */
  void bindCopy(
      BlockLayout layout, @Nullable Object buffer, long origin, boolean written, boolean read) {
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
            direct != null ? direct : memory, base + region.offset(), region.length(), scattered);
  }

  /** Copies from the packed copy to the buffer, if there is one. */
  void writeBack(BlockLayout layout) {
    if (buffer != null) {
      layout.unpack(memory, buffer, origin);
    }
  }

  void release() {
    buffer = null;
    direct = null;
    scattered = null;
    memory = Buffers.NOTHING;
  }
}
