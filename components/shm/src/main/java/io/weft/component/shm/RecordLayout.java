package io.weft.component.shm;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/**
 * The layout of a ring. A record is an 8-byte word that holds its length, then its bytes. The
 * reader polls that word, so a small message costs it one cache line.
 *
 * <p>The writer clears the word after a record before it publishes the record. So the reader never
 * meets an old byte where it expects a length, and there is always room for {@link #END}. A record
 * does not wrap: the writer shortens it instead, which a byte stream allows.
 */
final class RecordLayout {
  static final long NOTHING = 0;
  static final long END = -1;

  static final int WORD_BYTES = 8;
  static final int LINE_BYTES = 64;
  static final int ALIGNMENT = 16;

  /** From this length on, a record's bytes start on a cache line, which makes copying faster. */
  static final int LONG_RECORD_BYTES = 2048;

  /** How many of the longest records fill a ring. Both processes copy at once, a record apart. */
  static final int RECORDS_PER_RING = 8;

  /** The distance in the header from the batched read position to the exact one. */
  static final int EXACT_POSITION_OFFSET = 256;

  /** Accesses the 8-byte words of a ring or of the header. */
  static final VarHandle WORD =
      MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());

  private RecordLayout() {}

  /** Returns where the bytes of the record at {@code offset} start. */
  static int start(int offset, int length) {
    return length < LONG_RECORD_BYTES ? offset + WORD_BYTES : (offset + LINE_BYTES) & -LINE_BYTES;
  }

  /**
   * Returns where the record after the one at {@code offset} starts, which may be the ring's end.
   */
  static int next(int offset, int length) {
    return (start(offset, length) + length + ALIGNMENT - 1) & -ALIGNMENT;
  }
}
