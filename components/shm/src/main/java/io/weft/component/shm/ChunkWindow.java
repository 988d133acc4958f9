package io.weft.component.shm;

import java.nio.ByteBuffer;

/** The chunks that one writer has filled and its reader has not finished, up to a fixed number. */
final class ChunkWindow {
  /** With two, both processes copy at once. */
  private static final int MIN_CHUNKS = 2;

  private final ChunkAllocator allocator;
  private final ByteBuffer memory;
  private final long owner;

  /** A circular queue of the ring positions at which the reader is done with each chunk. */
  private final long[] ends;

  private int oldest;
  private int unread;

  /**
   * Creates the window of one link.
   *
   * @param owner marks the link's chunks in the {@link ChunkFile}
   */
  ChunkWindow(ChunkAllocator allocator, long owner, int windowBytes) {
    this.allocator = allocator;
    this.memory = allocator.chunks.memory;
    this.owner = owner;
    this.ends =
        new long
            [Math.clamp(windowBytes / ChunkFile.CHUNK_BYTES, MIN_CHUNKS, ChunkFile.MAX_CAPACITY)];
  }

  int size() {
    return ends.length;
  }

  /** Returns how many chunks a reader at that position has yet to finish. */
  int unread(long readPosition) {
    for (; unread > 0 && ends[oldest] <= readPosition; unread--) {
      oldest = (oldest + 1) % ends.length;
    }
    return unread;
  }

  /** Takes a chunk for the record that ends at that position, or returns {@code NONE}. */
  int claim(long end) {
    int chunk = allocator.claim(owner, unread >= MIN_CHUNKS);
    if (chunk != ChunkAllocator.NONE) {
      ends[(oldest + unread++) % ends.length] = end;
    }
    return chunk;
  }

  /** Copies what fits after the first {@code used} bytes of a chunk, and returns how much. */
  int copy(ByteBuffer src, int chunk, int used) {
    int count = Math.min(src.remaining(), ChunkFile.CHUNK_BYTES - used);
    memory.put(ChunkFile.start(chunk) + used, src, src.position(), count);
    src.position(src.position() + count);
    return count;
  }
}
