package io.weft.component.shm;

import java.nio.ByteBuffer;

/** The writing end of one ring of {@link Records}. */
final class RingWriter {
  private final ByteBuffer ring;
  private final int size;
  private final ByteBuffer header;
  private final int readPositionAt;
  private final Doorbell doorbell;
  private long position;

  /** Where this end has to stop, as of its last look at the reader's position. */
  private long limit;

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
    int length = Math.min(src.remaining(), size / Records.RECORDS_PER_RING);
    if (!fits(length) && !hasRoom()) {
      return 0;
    }
    int offset = (int) position & (size - 1);
    length = Math.min(length, size - Records.start(offset, length));
    if (length <= 0) {
      length = size - offset - Records.WORD_BYTES; // The last line, too short for a long record.
    }
    int next = Records.next(offset, length);
    ring.putLong(next & (size - 1), Records.NOTHING);
    ring.put(Records.start(offset, length), src, src.position(), length);
    publish(length);
    src.position(src.position() + length);
    position += next - offset;
    return length;
  }

  void end() {
    publish(Records.END);
  }

  private void publish(long word) {
    Segment.WORD.setVolatile(ring, (int) position & (size - 1), word);
    doorbell.ring();
  }

  /** Looks at the reader's position, and tells whether the longest record fits. */
  boolean hasRoom() {
    limit = (long) Segment.WORD.getVolatile(header, readPositionAt) + size;
    return fits(size / Records.RECORDS_PER_RING);
  }

  /** The margin covers the padding on both sides, and the word after the record. */
  private boolean fits(int length) {
    return position + length + 3 * Records.LINE_BYTES <= limit;
  }
}
