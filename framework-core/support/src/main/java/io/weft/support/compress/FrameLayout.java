package io.weft.support.compress;

import static io.weft.support.compress.Codec.MAX_BLOCK_BYTES;

import java.nio.ByteBuffer;

/**
 * The constants of the frame format that {@link CompressingLink} describes, and buffer helpers for
 * it.
 */
final class FrameLayout {
  static final int RAW = 1;
  static final int BLOCK = 2;
  static final int END = 3;

  static final int HEADER_BYTES = 4;
  static final int BLOCK_HEADER_BYTES = 8;

  /** A long run's header travels with its first bytes, and together they fill one TLS record. */
  static final int LEAD_BYTES = 16 * 1024;

  private static final int KIND_SHIFT = 24;
  private static final int FIRST_BUFFER_BYTES = 1024;

  /** Only bulk needs more, and then it pays to spare a socket its copy of a heap buffer. */
  private static final int MAX_HEAP_BUFFER_BYTES = 2 * MAX_BLOCK_BYTES;

  private FrameLayout() {}

  static int header(int kind, int length) {
    return kind << KIND_SHIFT | length;
  }

  static int kind(int header) {
    return header >>> KIND_SHIFT;
  }

  static int length(int header) {
    return header & ((1 << KIND_SHIFT) - 1);
  }

  /** Returns a cleared buffer of at least that size: {@code old} itself if it is large enough. */
  static ByteBuffer atLeast(int bytes, ByteBuffer old) {
    if (old.capacity() >= bytes) {
      return old.clear();
    }
    int doubled = Math.clamp(2L * old.capacity(), FIRST_BUFFER_BYTES, MAX_BLOCK_BYTES);
    return bytes <= MAX_HEAP_BUFFER_BYTES
        ? ByteBuffer.allocate(Math.max(bytes, doubled))
        : ByteBuffer.allocateDirect(
            HEADER_BYTES + 2 * Integer.highestOneBit(bytes - HEADER_BYTES - 1));
  }

  /** Moves {@code count} bytes, with no slice and so no allocation. */
  static int move(ByteBuffer src, ByteBuffer dst, int count) {
    dst.put(dst.position(), src, src.position(), count);
    dst.position(dst.position() + count);
    src.position(src.position() + count);
    return count;
  }
}
