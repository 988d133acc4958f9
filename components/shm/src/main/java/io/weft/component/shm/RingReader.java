package io.weft.component.shm;

import io.weft.spi.Link;
import java.net.ProtocolException;
import java.nio.ByteBuffer;

/** The reading end of one ring of {@link RecordLayout}. */
final class RingReader {
  private final ByteBuffer ring;
  private final int size;
  private final ByteBuffer header;
  private final int readPositionAt;
  private final Doorbell doorbell;

  /** Where the record that is being read starts, and how much of it has been read. */
  private long position;

  private int taken;
  private long publishedPosition;

  RingReader(ByteBuffer ring, ByteBuffer header, int readPositionAt, Doorbell doorbell) {
    this.ring = ring;
    this.size = ring.capacity();
    this.header = header;
    this.readPositionAt = readPositionAt;
    this.doorbell = doorbell;
  }

  /** Reads as {@link Link#read} does. */
  int read(ByteBuffer dst) throws ProtocolException {
    int total = 0;
    for (long word; dst.hasRemaining() && (word = peek()) != RecordLayout.NOTHING; ) {
      if (word == RecordLayout.END) {
        return total > 0 ? total : -1;
      }
      total += take(word, dst);
    }
    return total;
  }

  boolean hasRecord() {
    return peek() != RecordLayout.NOTHING;
  }

  private long peek() {
    return (long) RecordLayout.WORD.getVolatile(ring, (int) position & (size - 1));
  }

  private int take(long word, ByteBuffer dst) throws ProtocolException {
    int offset = (int) position & (size - 1);
    int length = (int) word;
    if (word <= taken || word > size || RecordLayout.start(offset, length) + length > size) {
      throw new ProtocolException("the ring holds a record of " + word + " bytes at " + offset);
    }
    int count = Math.min(length - taken, dst.remaining());
    dst.put(dst.position(), ring, RecordLayout.start(offset, length) + taken, count);
    dst.position(dst.position() + count);
    taken += count;
    if (taken == length) {
      taken = 0;
      position += RecordLayout.next(offset, length) - offset;
      RecordLayout.WORD.setOpaque(
          header, readPositionAt + RecordLayout.EXACT_POSITION_OFFSET, position);
      // Seldom, since it costs the writer a cache line. A drained ring still shows as 7/8 free.
      if (position - publishedPosition >= size / RecordLayout.RECORDS_PER_RING) {
        publishedPosition = position;
        RecordLayout.WORD.setVolatile(header, readPositionAt, position);
        doorbell.ring();
      }
    }
    return count;
  }
}
