package io.weft.testkit;

import java.lang.foreign.Arena;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** The kinds of buffer that a caller may pass. Each exposes a different mistake in a layer. */
enum BufferKind {
  HEAP,
  DIRECT,
  /** Its array offset is not zero. */
  HEAP_SLICE,
  /** Its address is odd. */
  DIRECT_SLICE,
  /** It corrupts a header that is read or written through it in the buffer's byte order. */
  LITTLE_ENDIAN,
  /** Only the calling thread may touch it, and only until the arena is closed. */
  CONFINED;

  ByteBuffer allocate(int size, Arena confined) {
    return switch (this) {
      case HEAP -> ByteBuffer.allocate(size);
      case DIRECT -> ByteBuffer.allocateDirect(size);
      case HEAP_SLICE -> ByteBuffer.allocate(size + 20).slice(13, size);
      case DIRECT_SLICE -> ByteBuffer.allocateDirect(size + 20).slice(13, size);
      case LITTLE_ENDIAN -> ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN);
      case CONFINED -> confined.allocate(size).asByteBuffer();
    };
  }
}
