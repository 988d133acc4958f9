package io.weft.internal.buffer;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** A FIFO queue of bytes in pooled chunks, which holds no memory when empty. Not thread-safe. */
public final class ByteQueue {
  private static final int CHUNK_BYTES = 16 * 1024;
  private static final ObjectPool<byte[]> CHUNK_POOL =
      new ObjectPool<>(1024, () -> new byte[CHUNK_BYTES]);

  private final List<byte[]> chunks = new ArrayList<>();
  private int head;
  private long size;

  public long size() {
    return size;
  }

  /** Moves {@code count} bytes from {@code src} to the end. */
  public void put(ByteBuffer src, int count) {
    while (count > 0) {
      int at = (int) ((head + size) % CHUNK_BYTES);
      if (at == 0) {
        chunks.add(CHUNK_POOL.take());
      }
      int step = Math.min(count, CHUNK_BYTES - at);
      src.get(chunks.getLast(), at, step);
      size += step;
      count -= step;
    }
  }

  /** Copies to {@code dst} the {@code count} bytes that follow the first {@code skipped}. */
  public void copy(long skipped, ByteBuffer dst, int count) {
    for (long from = head + skipped, to = from + count; from < to; ) {
      int at = (int) (from % CHUNK_BYTES);
      int step = (int) Math.min(to - from, CHUNK_BYTES - at);
      dst.put(chunks.get((int) (from / CHUNK_BYTES)), at, step);
      from += step;
    }
  }

  /** Removes bytes from the end, so that {@code newSize} are left. It undoes a failed put. */
  public void truncate(long newSize) {
    size = newSize;
    while (chunks.size() > Math.ceilDiv(head + size, CHUNK_BYTES)) {
      CHUNK_POOL.give(chunks.removeLast());
    }
  }

  public void drop(long count) {
    size -= count;
    int emptied = size == 0 ? chunks.size() : (int) ((head + count) / CHUNK_BYTES);
    head = size == 0 ? 0 : (int) ((head + count) % CHUNK_BYTES);
    if (emptied > 0) {
      List<byte[]> done = chunks.subList(0, emptied);
      done.forEach(CHUNK_POOL::give);
      done.clear();
    }
  }
}
