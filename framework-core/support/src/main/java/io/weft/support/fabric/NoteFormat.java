package io.weft.support.fabric;

/**
 * Encodes the header of each {@link SlotStream} message. Its counters are cumulative and wrap, so
 * reordering does no harm.
 *
 * <pre>
 * bits 24..26  kind
 * bits 16..23  CLOSE, KEEP: slots sent. Other kinds: slots that have arrived
 * bits  0..15  slots read, which is the peer's credit
 * </pre>
 */
final class NoteFormat {
  /** A slot with bytes of the stream. */
  static final int DATA = 0;

  /** A slot with the last bytes, if any. */
  static final int END = 1;

  /** An acknowledgement with no data. It is also the heartbeat. */
  static final int ACK = 2;

  /** The link is closed, and the connection will be too. */
  static final int CLOSE = 3;

  /** The link is closed, and the connection is kept for another. */
  static final int KEEP = 4;

  /** The connection is gone, which a library does not report while a shared worker lives on. */
  static final int RESET = 5;

  /**
   * A slot whose bytes come from the writer's own buffer. A library may fetch them after the writer
   * has given up and reused that, so they are read only once a slot of another kind has followed.
   */
  static final int BORROWED = 6;

  private NoteFormat() {}

  static int of(int kind, long count, long read) {
    return kind << 24 | (int) (count & 0xff) << 16 | (int) (read & 0xffff);
  }

  static int kind(int note) {
    return note >> 24;
  }

  /** Returns how far the note's first count is beyond {@code known}; a large number if behind. */
  static int countBeyond(int note, long known) {
    return (int) (((note >> 16) - known) & 0xff);
  }

  /** Returns the same for the slots read. */
  static int readBeyond(int note, long known) {
    return (int) ((note - known) & 0xffff);
  }
}
