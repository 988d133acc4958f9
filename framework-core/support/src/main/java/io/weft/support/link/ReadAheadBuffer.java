package io.weft.support.link;

import io.weft.spi.Link;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Holds bytes that were read from a link before its owner asked for them. It is guarded by the read
 * lock.
 */
final class ReadAheadBuffer {
  private static final int FIRST_CHUNK_BYTES = 1024;
  private static final int CHUNK_BYTES = 64 * 1024;

  /** Each holds its unread bytes between position and limit. */
  private final ArrayDeque<ByteBuffer> chunks = new ArrayDeque<>();

  private final AtomicLong size = new AtomicLong();

  /** Returns the number of unread bytes. For any thread. */
  long size() {
    return size.get();
  }

  /** Reads once, and at most {@code room} bytes. Returns what {@link Link#read} did. */
  int fill(Link link, long room) throws IOException {
    ByteBuffer last = chunks.peekLast();
    if (last == null || last.limit() == last.capacity()) {
      last = ByteBuffer.allocate(last == null ? FIRST_CHUNK_BYTES : CHUNK_BYTES).flip();
      chunks.add(last);
    }
    int end = last.limit();
    int count =
        link.read(
            last.duplicate().limit((int) Math.min(last.capacity(), end + room)).position(end));
    if (count > 0) {
      last.limit(end + count);
      size.addAndGet(count);
    }
    return count;
  }

  /** Moves as many bytes as fit into {@code dst}, and returns their number. */
  int take(ByteBuffer dst) {
    int total = 0;
    for (ByteBuffer first; dst.hasRemaining() && (first = chunks.peek()) != null; ) {
      int count = Math.min(first.remaining(), dst.remaining());
      dst.put(first.slice(first.position(), count));
      total += count;
      if (!first.position(first.position() + count).hasRemaining()) {
        chunks.remove();
      }
    }
    size.addAndGet(-total);
    return total;
  }
}
