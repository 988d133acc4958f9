package io.weft.support.link;

import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * A lock-free pool of large buffers, so that idle links hold none. Each thread starts its search at
 * a slot of its own, so it tends to get back the buffer that is still in its core's cache.
 */
final class BufferPool {
  private static final int SLOTS = 16;

  private final int bufferBytes;
  private final AtomicReferenceArray<@Nullable ByteBuffer> slots =
      new AtomicReferenceArray<>(SLOTS);

  BufferPool(int bufferBytes) {
    this.bufferBytes = bufferBytes;
  }

  /** Returns a cleared buffer. One that is never given back is simply collected. */
  ByteBuffer take() {
    for (int i = 0; i < SLOTS; i++) {
      int slot = slot(i);
      ByteBuffer spare = slots.get(slot);
      if (spare != null && slots.compareAndSet(slot, spare, null)) {
        return spare.clear();
      }
    }
    return ByteBuffer.allocate(bufferBytes);
  }

  /** Returns whether a buffer has the size of those in this pool. */
  boolean fits(ByteBuffer buffer) {
    return buffer.capacity() == bufferBytes;
  }

  /** Takes back a buffer, which the caller then forgets. One that does not fit is left alone. */
  void give(ByteBuffer buffer) {
    for (int i = 0; i < SLOTS && fits(buffer); i++) {
      int slot = slot(i);
      if (slots.get(slot) == null && slots.compareAndSet(slot, null, buffer)) {
        return;
      }
    }
  }

  private static int slot(int attempt) {
    return (int) ((Thread.currentThread().threadId() + attempt) % SLOTS);
  }
}
