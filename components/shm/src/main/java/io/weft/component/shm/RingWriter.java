package io.weft.component.shm;

import static io.weft.component.shm.ChunkFile.CHUNK_BYTES;
import static io.weft.component.shm.RecordLayout.ALIGNMENT;
import static io.weft.component.shm.RecordLayout.MAX_INLINE_BYTES;
import static io.weft.component.shm.RecordLayout.NOTHING;
import static io.weft.component.shm.RecordLayout.RING_BYTES;
import static io.weft.component.shm.RecordLayout.WORD;

import java.nio.ByteBuffer;

/**
 * The writing end of one ring of {@link RecordLayout}. Short writes go into the ring. Long ones,
 * and short ones while the ring is full, go into chunks. Without a chunk the ring carries
 * everything, so a link never depends on memory that it does not have.
 */
final class RingWriter {
  private static final int CLEAR_AHEAD_BYTES = 256;

  /** The room that inline records leave for those of chunks. */
  private static final int RESERVED_BYTES = 16 * ALIGNMENT;

  private final ByteBuffer ring;
  private final ByteBuffer header;
  private final int readPositionAt;
  private final Doorbell doorbell;
  private final ChunkWindow chunks;

  // Where the next record starts.
  private long position;
  private int offset;

  /** The reader's position, as of the last look. */
  private long readPosition;

  /** How many bytes from {@link #offset} on are known to be clear wherever a record could start. */
  private int cleared = ALIGNMENT;

  /** The word of the last record if that is appendable, and otherwise {@code NOTHING}. */
  private long appendable = NOTHING;

  /** Whether the last write stopped for lack of room. */
  private boolean full;

  RingWriter(
      ByteBuffer ring,
      ByteBuffer header,
      int readPositionAt,
      Doorbell doorbell,
      ChunkWindow chunks) {
    this.ring = ring;
    this.header = header;
    this.readPositionAt = readPositionAt;
    this.doorbell = doorbell;
    this.chunks = chunks;
  }

  /** Writes what fits, and returns how many bytes that is. */
  int write(ByteBuffer src) {
    int length = src.remaining();
    if (appendable == NOTHING && length <= inlineRoom()) {
      full = false;
      return writeInline(src, length);
    }
    while (src.hasRemaining() && (append(src) > 0 || writeRecord(src) > 0)) {
      // The reader copies each record out while the next is copied in.
    }
    full = src.hasRemaining();
    return length - src.remaining();
  }

  private int writeRecord(ByteBuffer src) {
    readPosition = (long) WORD.getVolatile(header, readPositionAt);
    int length = src.remaining();
    int room = inlineRoom();
    if (length <= room) {
      return writeInline(src, length);
    }
    int unread = chunks.unread(readPosition);
    if (unread == chunks.size() || freeBytes() < ALIGNMENT) {
      return 0;
    }
    int chunk = chunks.claim(position + ALIGNMENT);
    if (chunk == ChunkAllocator.NONE) {
      return room > 0 ? writeInline(src, room) : 0;
    }
    // Sealing a record delays its reader, so only one that must wait anyway is appendable.
    boolean backlog = unread > 0 || length <= MAX_INLINE_BYTES;
    int count = chunks.copy(src, chunk, 0);
    long word = RecordLayout.chunkWord(chunk, count);
    if (backlog && count < CHUNK_BYTES) {
      word |= RecordLayout.APPENDABLE;
      appendable = word;
    }
    publishRecord(word, ALIGNMENT);
    return count;
  }

  /** Adds to the chunk of the last record, unless the reader has begun to read it. */
  private int append(ByteBuffer src) {
    long word = appendable;
    appendable = NOTHING;
    int last = RecordLayout.wrap(offset + RING_BYTES - ALIGNMENT);
    if (word == NOTHING || !WORD.compareAndSet(ring, last, word, NOTHING)) {
      return 0;
    }
    int count = chunks.copy(src, RecordLayout.chunk(word), RecordLayout.length(word));
    word += count;
    if (RecordLayout.length(word) < CHUNK_BYTES) {
      appendable = word;
    }
    publish(last, word);
    return count;
  }

  private int writeInline(ByteBuffer src, int length) {
    int from = src.position();
    int start = offset + RecordLayout.WORD_BYTES;
    int beforeEnd = Math.min(length, RING_BYTES - start);
    ring.put(start, src, from, beforeEnd);
    if (beforeEnd < length) {
      ring.put(0, src, from + beforeEnd, length - beforeEnd);
    }
    publishRecord(length, RecordLayout.recordBytes(length));
    src.position(from + length);
    return length;
  }

  private void publishRecord(long word, int recordBytes) {
    int next = RecordLayout.wrap(offset + recordBytes);
    cleared -= recordBytes;
    if (cleared <= 0) {
      WORD.set(ring, next, NOTHING);
      cleared = ALIGNMENT;
    }
    publish(offset, word);
    position += recordBytes;
    offset = next;
    if (recordBytes < CLEAR_AHEAD_BYTES && cleared <= CLEAR_AHEAD_BYTES) {
      clearAhead();
    }
  }

  /** Done after a short record, so that the next one need not wait for a second cache line. */
  private void clearAhead() {
    if (freeBytes() < 2 * CLEAR_AHEAD_BYTES + RESERVED_BYTES) {
      readPosition = (long) WORD.getVolatile(header, readPositionAt);
    }
    for (long until = Math.min(freeBytes(), 2 * CLEAR_AHEAD_BYTES);
        cleared < until;
        cleared += ALIGNMENT) {
      WORD.set(ring, RecordLayout.wrap(offset + cleared), NOTHING);
    }
  }

  void end() {
    publish(offset, RecordLayout.END);
  }

  private void publish(int at, long word) {
    WORD.setVolatile(ring, at, word);
    doorbell.ring();
  }

  /** Tells whether the reader has taken every record. */
  boolean allRead() {
    return position
        == (long) WORD.getVolatile(header, readPositionAt + RecordLayout.EXACT_POSITION_OFFSET);
  }

  /** Tells whether a write may take something. Once it is false, only the reader changes that. */
  boolean hasRoom() {
    return !full || readPosition != (long) WORD.getVolatile(header, readPositionAt);
  }

  /** Returns the room for records. It leaves out the word that follows the last one. */
  private long freeBytes() {
    return readPosition + RING_BYTES - ALIGNMENT - position;
  }

  private int inlineRoom() {
    return Math.clamp(freeBytes() - RESERVED_BYTES - RecordLayout.WORD_BYTES, 0, MAX_INLINE_BYTES);
  }
}
