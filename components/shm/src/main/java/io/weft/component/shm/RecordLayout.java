package io.weft.component.shm;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/**
 * The layout of a ring. A record starts with an 8-byte word that holds its length. The bytes of an
 * <i>inline</i> record follow that word, which the reader polls, so a small message costs it one
 * cache line. Those of any other record are in the {@linkplain ChunkFile chunk} that the word
 * names.
 *
 * <p>The writer clears the word after a record before it publishes the record. So the reader never
 * meets an old byte where it expects a length, and there is always room for {@link #END}.
 */
final class RecordLayout {
  /** With its side's part of the header, a ring fills one page. */
  static final int RING_BYTES = 3584;

  static final long NOTHING = 0;
  static final long END = -1;

  /** The flag of a record whose bytes are in a chunk. */
  static final long IN_CHUNK = 1L << 48;

  /**
   * The flag of such a record while the writer may add bytes to it. The writer swaps the word for
   * {@link #NOTHING} while it does, and the reader clears the flag before it reads.
   */
  static final long APPENDABLE = 1L << 49;

  static final int WORD_BYTES = 8;
  static final int ALIGNMENT = 16;

  /** Leaves room for 1 KiB with a protocol's header, twice, beside what the writer reserves. */
  static final int MAX_INLINE_BYTES = 1280;

  /** The distance in the header from the batched read position to the exact one. */
  static final int EXACT_POSITION_OFFSET = 256;

  /** Accesses the 8-byte words of a ring or of a header. */
  static final VarHandle WORD =
      MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());

  private RecordLayout() {}

  static long chunkWord(int chunk, int length) {
    return IN_CHUNK | (long) chunk << Integer.SIZE | length;
  }

  static int chunk(long word) {
    return (char) (word >>> Integer.SIZE);
  }

  static int length(long word) {
    return (int) word;
  }

  /** Returns how much of the ring a record takes, given the bytes that follow its word. */
  static int recordBytes(int inlineBytes) {
    return (WORD_BYTES + inlineBytes + ALIGNMENT - 1) & -ALIGNMENT;
  }

  /** Brings back into the ring an offset that may have passed its end. */
  static int wrap(int offset) {
    return offset < RING_BYTES ? offset : offset - RING_BYTES;
  }
}
