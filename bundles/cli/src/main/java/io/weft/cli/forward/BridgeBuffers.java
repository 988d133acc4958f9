package io.weft.cli.forward;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.List;

/**
 * The buffers of one {@link BridgeLoop}, for its thread alone. All bridges read into one buffer. A
 * bridge holds a buffer only for the bytes that its destination has no room for. The more are held,
 * the smaller the reads, which bounds the memory.
 */
final class BridgeBuffers {
  /** With the headers of the layers below, it fills the 15 TLS records of one system call. */
  private static final int MEDIUM_BYTES = 239 << 10;

  static final int LARGE_BYTES = 4 * MEDIUM_BYTES;
  static final int SMALL_BYTES = 8 << 10;

  /** The buffers of one size. They are direct, which saves the JDK a copy for each socket call. */
  private static final class Pool {
    final int bufferBytes;
    final int maxHeld;

    /** None is dropped, since only a garbage collection would free it. */
    final ArrayDeque<ByteBuffer> idle = new ArrayDeque<>();

    int held;

    Pool(int bufferBytes, int maxHeld) {
      this.bufferBytes = bufferBytes;
      this.maxHeld = maxHeld;
    }

    ByteBuffer next() {
      if (idle.isEmpty()) {
        idle.add(ByteBuffer.allocateDirect(bufferBytes));
      }
      return idle.getLast();
    }
  }

  private final Pool large = new Pool(LARGE_BYTES, 4);
  private final Pool medium = new Pool(MEDIUM_BYTES, 64);
  private final List<Pool> pools = List.of(large, medium);

  /** Returns the empty buffer for a read. It is valid until the next call. */
  ByteBuffer forRead() {
    Pool pool = current();
    return pool.next().clear().limit(pool.held < pool.maxHeld ? pool.bufferBytes : SMALL_BYTES);
  }

  private Pool current() {
    return large.held < large.maxHeld ? large : medium;
  }

  /** Returns what remains in the buffer of the last read, to keep until {@link #release}. */
  ByteBuffer holdRest(ByteBuffer rest) {
    if (rest.remaining() <= SMALL_BYTES) {
      return ByteBuffer.allocate(rest.remaining()).put(rest).flip();
    }
    Pool pool = rest.capacity() == LARGE_BYTES ? large : medium;
    pool.held++;
    return pool.idle.removeLast();
  }

  void release(ByteBuffer held) {
    for (Pool pool : pools) {
      if (held.capacity() == pool.bufferBytes) {
        pool.held--;
        pool.idle.add(held);
      }
    }
  }
}
