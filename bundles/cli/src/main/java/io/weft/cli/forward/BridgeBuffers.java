package io.weft.cli.forward;

import io.weft.internal.buffer.ObjectPool;
import java.nio.ByteBuffer;

/**
 * The buffers of one {@link BridgeLoop}, for its thread alone. All bridges read into one buffer. A
 * bridge holds a buffer only for the bytes that its destination has no room for.
 */
final class BridgeBuffers {
  /** The 15 TLS records of one system call. */
  static final int LARGE_BYTES = 239 << 10;

  static final int SMALL_BYTES = 8 << 10;

  /** While bridges hold this many large buffers, reads are small, which bounds the memory. */
  static final int MAX_LARGE_HELD = 64;

  /**
   * Direct, which saves the JDK a copy for each socket call. None is dropped, as only a GC frees
   * it.
   */
  private final ObjectPool<ByteBuffer> idle =
      new ObjectPool<>(MAX_LARGE_HELD, () -> ByteBuffer.allocateDirect(LARGE_BYTES));

  private ByteBuffer shared = idle.take();
  private int largeHeld;

  /** Returns the empty buffer for a read. It is valid until the next call. */
  ByteBuffer forRead() {
    return shared.clear().limit(largeHeld < MAX_LARGE_HELD ? LARGE_BYTES : SMALL_BYTES);
  }

  /** Returns what remains in the buffer of the last read, to keep until {@link #release}. */
  ByteBuffer holdRest() {
    ByteBuffer rest = shared;
    if (rest.remaining() <= SMALL_BYTES) {
      return ByteBuffer.allocate(rest.remaining()).put(rest).flip();
    }
    shared = idle.take();
    largeHeld++;
    return rest;
  }

  void release(ByteBuffer held) {
    if (held.capacity() == LARGE_BYTES) {
      largeHeld--;
      idle.give(held);
    }
  }
}
