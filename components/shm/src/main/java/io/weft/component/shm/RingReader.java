package io.weft.component.shm;

import static io.weft.component.shm.RecordLayout.RING_BYTES;
import static io.weft.component.shm.RecordLayout.WORD;

import io.weft.spi.Link;
import java.net.ProtocolException;
import java.nio.ByteBuffer;

/** The reading end of one ring of {@link RecordLayout}. */
final class RingReader {
  /** Each report costs the writer a cache line. A drained ring still shows as 7/8 free. */
  private static final int REPORT_INTERVAL_BYTES = RING_BYTES / 8;

  private final ByteBuffer ring;
  private final ByteBuffer header;
  private final int readPositionAt;
  private final Doorbell doorbell;
  private final ChunkFile chunks;

  // Where the record that is being read starts, and how much of it has been read.
  private long position;
  private int offset;
  private int taken;

  private long reportedPosition;

  RingReader(
      ByteBuffer ring, ByteBuffer header, int readPositionAt, Doorbell doorbell, ChunkFile chunks) {
    this.ring = ring;
    this.header = header;
    this.readPositionAt = readPositionAt;
    this.doorbell = doorbell;
    this.chunks = chunks;
  }

  /**
   * Reads as {@link Link#read} does.
   *
   * @param polling whether the caller has been polling an empty ring. It then gets the first record
   *     alone, since a second is unlikely and looking for one may cost a cache miss.
   */
  int read(ByteBuffer dst, boolean polling) throws ProtocolException {
    int total = 0;
    for (long word; dst.hasRemaining() && (word = peek()) != RecordLayout.NOTHING; ) {
      if (word > taken && word <= RecordLayout.MAX_INLINE_BYTES) {
        total += takeInline((int) word, dst);
        if (polling && taken == 0) {
          break;
        }
      } else if (word == RecordLayout.END) {
        return total > 0 ? total : -1;
      } else if (seal(word)) {
        total += takeChunk(word & ~RecordLayout.APPENDABLE, dst);
      }
    }
    return total;
  }

  /** Looks at an empty ring up to that many times, and tells whether a record came meanwhile. */
  boolean spinForRecord(int polls) {
    int poll = 0;
    for (; poll < polls && !hasRecord(); poll++) {
      Thread.onSpinWait();
    }
    return poll > 0 && poll < polls;
  }

  boolean hasRecord() {
    return peek() != RecordLayout.NOTHING;
  }

  private long peek() {
    return (long) WORD.getVolatile(ring, offset);
  }

  private int takeInline(int length, ByteBuffer dst) {
    int from = RecordLayout.wrap(offset + RecordLayout.WORD_BYTES + taken);
    int count = copy(ring, from, Math.min(length - taken, RING_BYTES - from), dst);
    if (taken == length) {
      advance(RecordLayout.recordBytes(length));
      if (position - reportedPosition >= REPORT_INTERVAL_BYTES) {
        report();
      }
    }
    return count;
  }

  /** Fixes the length of a record, and returns false if the writer has just changed it. */
  private boolean seal(long word) {
    return (word & RecordLayout.APPENDABLE) == 0
        || WORD.compareAndSet(ring, offset, word, word & ~RecordLayout.APPENDABLE);
  }

  private int takeChunk(long word, ByteBuffer dst) throws ProtocolException {
    int chunk = RecordLayout.chunk(word);
    int length = RecordLayout.length(word);
    if (length <= taken
        || length > ChunkFile.CHUNK_BYTES
        || chunk >= chunks.capacity
        || word != RecordLayout.chunkWord(chunk, length)) {
      throw new ProtocolException(
          "the ring holds the bad record 0x" + Long.toHexString(word) + " at " + offset);
    }
    int count = copy(chunks.memory, ChunkFile.start(chunk) + taken, length - taken, dst);
    if (taken == length) {
      chunks.free(chunk);
      advance(RecordLayout.recordBytes(0));
      report();
    }
    return count;
  }

  private int copy(ByteBuffer memory, int from, int available, ByteBuffer dst) {
    int at = dst.position();
    int count = Math.min(available, dst.limit() - at);
    dst.put(at, memory, from, count).position(at + count);
    taken += count;
    return count;
  }

  private void advance(int recordBytes) {
    taken = 0;
    position += recordBytes;
    offset = RecordLayout.wrap(offset + recordBytes);
    WORD.setOpaque(header, readPositionAt + RecordLayout.EXACT_POSITION_OFFSET, position);
  }

  private void report() {
    reportedPosition = position;
    WORD.setVolatile(header, readPositionAt, position);
    doorbell.ring();
  }
}
