package io.weft.mpi.data;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The memory that a message is sent from or received into. Its packed bytes can be copied a piece
 * at a time, so items with gaps need no packed copy of the whole.
 */
public sealed interface MessageData {
  /** No bytes. */
  MessageData EMPTY = new Contiguous(Buffers.NOTHING, 0, 0);

  /** Returns items of a program's buffer, after the checks of {@link Buffers#check}. */
  static MessageData of(
      @Nullable Object buffer, long origin, long count, TypeMap type, boolean written) {
    Buffers.checkCount(count);
    if (count == 0 || type.size() == 0) {
      return EMPTY;
    }
    if (buffer instanceof boolean[]) {
      return new Scattered(buffer, origin, type, Buffers.check(buffer, origin, count, type));
    }
    MemorySegment memory = Buffers.segment(buffer);
    long bytes = Buffers.check(buffer, memory, origin, count, type, written);
    long start = origin + type.start();
    return type.isContiguous(count) && start >= 0
        ? new Contiguous(memory, start, bytes)
        : new Scattered(buffer, origin, type, bytes);
  }

  /** Returns all of some memory. */
  static Contiguous of(MemorySegment memory) {
    return new Contiguous(memory, 0, memory.byteSize());
  }

  /** Returns the packed size. */
  long bytes();

  /** Copies {@code count} packed bytes, from byte {@code from} on, to {@code target}. */
  void read(long from, MemorySegment target, long targetAt, long count);

  /** Stores {@code count} bytes of {@code source} as the packed bytes from {@code from} on. */
  void write(long from, MemorySegment source, long sourceAt, long count);

  /** Copies the first {@code count} packed bytes to other memory. */
  void copyTo(MessageData target, long count);

  /** Returns a link's view of some of the bytes, or null if only a copy can give it one. */
  @Nullable ByteBuffer view(long from, long count);

  /** Bytes that are their own packed form, from {@code at} on. */
  record Contiguous(MemorySegment memory, long at, long bytes) implements MessageData {
    @Override
    public void read(long from, MemorySegment target, long targetAt, long count) {
      MemorySegment.copy(memory, at + from, target, targetAt, count);
    }

    @Override
    public void write(long from, MemorySegment source, long sourceAt, long count) {
      MemorySegment.copy(source, sourceAt, memory, at + from, count);
    }

    @Override
    public void copyTo(MessageData target, long count) {
      target.write(0, memory, at, count);
    }

    @Override
    public @Nullable ByteBuffer view(long from, long count) {
      return memory.isNative() || memory.heapBase().orElse(null) instanceof byte[]
          ? memory.asSlice(at + from, count).asByteBuffer()
          : null;
    }
  }

  /** Items that have to be packed: those with gaps, and those of a {@code boolean[]}. */
  record Scattered(@Nullable Object buffer, long origin, TypeMap type, long bytes)
      implements MessageData {
    private static final int PIECE_BYTES = 64 * 1024;

    @Override
    public void read(long from, MemorySegment target, long targetAt, long count) {
      Buffers.copyItems(buffer, origin, type, from, count, target, targetAt, true);
    }

    @Override
    public void write(long from, MemorySegment source, long sourceAt, long count) {
      Buffers.copyItems(buffer, origin, type, from, count, source, sourceAt, false);
    }

    @Override
    public void copyTo(MessageData target, long count) {
      MemorySegment piece = Buffers.allocate(Math.min(count, PIECE_BYTES));
      for (long from = 0; from < count; from += PIECE_BYTES) {
        long length = Math.min(count - from, PIECE_BYTES);
        read(from, piece, 0, length);
        target.write(from, piece, 0, length);
      }
    }

    @Override
    public @Nullable ByteBuffer view(long from, long count) {
      return null;
    }
  }
}
