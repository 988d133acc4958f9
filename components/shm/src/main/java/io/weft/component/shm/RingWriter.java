package io.weft.component.shm;

import java.nio.ByteBuffer;

/** The writing end of one ring of {@link RecordLayout}. */
final class RingWriter {
  private static final int CLEAR_AHEAD_BYTES = 256;

  private final ByteBuffer ring;
  private final int size;
  private final ByteBuffer header;
  private final int readPositionAt;
  private final Doorbell doorbell;
  private long position;

  /** Where this end has to stop, as of its last look at the reader's position. */
  private long limit;

  /** Up to here, every place where a record could start is known to be clear. */
  private long cleared;

  RingWriter(ByteBuffer ring, ByteBuffer header, int readPositionAt, Doorbell doorbell) {
    this.ring = ring;
    this.size = ring.capacity();
    this.header = header;
    this.readPositionAt = readPositionAt;
    this.doorbell = doorbell;
    this.limit = size;
  }

  /** Writes one record, and returns its length: 0 if the ring is full. */
  int write(ByteBuffer src) {
    int length = Math.min(src.remaining(), size / RecordLayout.RECORDS_PER_RING);
    if (!fits(length) && !hasRoom()) {
      return 0;
    }
    int offset = (int) position & (size - 1);
    length = Math.min(length, size - RecordLayout.start(offset, length));
    if (length <= 0) {
      length =
          size - offset - RecordLayout.WORD_BYTES; // The last line, too short for a long record.
    }
    int next = RecordLayout.next(offset, length);
    long nextPosition = position + next - offset;
    ring.put(RecordLayout.start(offset, length), src, src.position(), length);
    if (nextPosition >= cleared) {
      ring.putLong(next & (size - 1), RecordLayout.NOTHING);
      cleared = nextPosition + RecordLayout.ALIGNMENT;
    }
    publish(length);
    src.position(src.position() + length);
    position = nextPosition;
    if (length < CLEAR_AHEAD_BYTES && cleared - position <= CLEAR_AHEAD_BYTES) {
      clearAhead();
    }
    return length;
  }

  /** Done after a short record, so that the next one need not wait for a second cache line. */
  private void clearAhead() {
    long until = Math.min(limit, position + 2 * CLEAR_AHEAD_BYTES);
    for (; cleared < until; cleared += RecordLayout.ALIGNMENT) {
      ring.putLong((int) cleared & (size - 1), RecordLayout.NOTHING);
    }
  }

  void end() {
    publish(RecordLayout.END);
  }

  private void publish(long word) {
    RecordLayout.WORD.setVolatile(ring, (int) position & (size - 1), word);
    doorbell.ring();
  }

  /** Tells whether the reader has taken every record. */
  boolean allRead() {
    return position
        == (long)
            RecordLayout.WORD.getVolatile(
                header, readPositionAt + RecordLayout.EXACT_POSITION_OFFSET);
  }

  /** Looks at the reader's position, and tells whether the longest record fits. */
  boolean hasRoom() {
    limit = (long) RecordLayout.WORD.getVolatile(header, readPositionAt) + size;
    return fits(size / RecordLayout.RECORDS_PER_RING);
  }

  /** The margin covers the padding on both sides, and the word after the record. */
  private boolean fits(int length) {
    return position + length + 3 * RecordLayout.LINE_BYTES <= limit;
  }
}
