package io.weft.mpi.data;

import java.lang.foreign.MemorySegment;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The memory that a message is sent from or received into. Its packed bytes can be copied a piece
 * at a time, so items with gaps need no packed copy of the whole.
 *
 * @param buffer what {@link Buffers} takes
 * @param at where the bytes start in it, or in the packed form of scattered items
 * @param bytes the packed size
 * @param scattered null if the items are their own packed form
 */
public record MessageData(
    @Nullable Object buffer, long at, long bytes, @Nullable Scattered scattered) {
  /** Items that have to be packed, and the place of the first in their buffer. */
  public record Scattered(TypeMap type, long origin) {}

  /** No bytes. */
  public static final MessageData EMPTY = allocate(0);

  private static final int PIECE_BYTES = 64 * 1024;

  /** Returns items of a program's buffer, after the checks of {@link Buffers#check}. */
  public static MessageData of(
      @Nullable Object buffer, long origin, long count, TypeMap type, boolean written) {
    Buffers.checkCount(count);
    if (count == 0 || type.size() == 0) {
      return EMPTY;
    }
    // The program may move a buffer's position while another thread copies.
    Object memory = buffer instanceof Buffer ? Buffers.segment(buffer) : buffer;
    long bytes = Buffers.check(buffer, memory, origin, count, type, written);
    long start = origin + type.start();
    return type.isContiguous(count) && start >= 0 && !(buffer instanceof boolean[])
        ? new MessageData(memory, start, bytes, null)
        : new MessageData(buffer, 0, bytes, new Scattered(type, origin));
  }

  /** Returns all of some memory. */
  public static MessageData of(MemorySegment memory) {
    return new MessageData(memory, 0, memory.byteSize(), null);
  }

  /** Returns a new array of bytes. */
  public static MessageData allocate(int bytes) {
    return new MessageData(new byte[bytes], 0, bytes, null);
  }

  /** Copies {@code count} packed bytes, from byte {@code from} on, to {@code target}. */
  public void read(long from, MemorySegment target, long targetAt, long count) {
    if (scattered != null) {
      Buffers.copyItems(
          buffer, scattered.origin, scattered.type, at + from, count, target, targetAt, true);
    } else if (buffer instanceof byte[] array) {
      MemoryCopy.copy(array, at + from, target, targetAt, count);
    } else if (buffer instanceof double[] array) {
      MemoryCopy.copy(array, at + from, target, targetAt, count);
    } else if (buffer instanceof MemorySegment memory && memory.isNative() && target.isNative()) {
      MemorySegment.copy(memory, at + from, target, targetAt, count);
    } else {
      MemoryCopy.copyAny(Buffers.segment(buffer), at + from, target, targetAt, count);
    }
  }

  /** Stores {@code count} bytes of {@code source} as the packed bytes from {@code from} on. */
  public void write(long from, MemorySegment source, long sourceAt, long count) {
    if (scattered != null) {
      Buffers.copyItems(
          buffer, scattered.origin, scattered.type, at + from, count, source, sourceAt, false);
    } else if (buffer instanceof byte[] array) {
      MemoryCopy.copy(source, sourceAt, array, at + from, count);
    } else if (buffer instanceof double[] array) {
      MemoryCopy.copy(source, sourceAt, array, at + from, count);
    } else if (buffer instanceof MemorySegment memory && memory.isNative() && source.isNative()) {
      MemorySegment.copy(source, sourceAt, memory, at + from, count);
    } else {
      MemoryCopy.copyAny(source, sourceAt, Buffers.segment(buffer), at + from, count);
    }
  }

  /** Copies the first {@code count} packed bytes to other memory. */
  public void copyTo(MessageData target, long count) {
    if (scattered == null) {
      target.write(0, Buffers.segment(buffer), at, count);
      return;
    }
    MemorySegment piece = Buffers.allocate(Math.min(count, PIECE_BYTES));
    for (long from = 0; from < count; from += PIECE_BYTES) {
      long length = Math.min(count - from, PIECE_BYTES);
      read(from, piece, 0, length);
      target.write(from, piece, 0, length);
    }
  }

  /** Returns a link's view of some of the bytes, or null if only a copy can give it one. */
  public @Nullable ByteBuffer view(long from, long count) {
    if (scattered != null) {
      return null;
    }
    MemorySegment memory = Buffers.segment(buffer);
    return memory.isNative() || memory.heapBase().orElse(null) instanceof byte[]
        ? memory.asSlice(at + from, count).asByteBuffer()
        : null;
  }
}
