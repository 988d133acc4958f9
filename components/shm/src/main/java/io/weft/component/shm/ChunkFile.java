package io.weft.component.shm;

import static io.weft.component.shm.RecordLayout.WORD;

import java.nio.ByteBuffer;

/**
 * A mapping of the chunks that carry long writes from one process to another, for all of their
 * connections. The sender takes a chunk, and the receiver frees it.
 *
 * <pre>
 * offset      bytes
 * 0             8   the sender's state: see {@link ChunkFilePair}
 * 128 + 8 N     8   the owner of chunk N: a link's number, FREE or UNALLOCATED
 * 4096              chunk 0, chunk 1 and so on
 * </pre>
 *
 * Only the header always has memory. Touching a chunk that no link owns may raise SIGBUS.
 */
final class ChunkFile {
  static final int HEADER_BYTES = 4096;
  static final int CHUNK_BYTES = 32 << 10;

  static final long FREE = 0;
  static final long UNALLOCATED = 1;

  private static final int OWNERS = 128;

  static final int MAX_CAPACITY = (HEADER_BYTES - OWNERS) / Long.BYTES;

  final ByteBuffer memory;

  /** How many chunks the mapping covers. */
  final int capacity;

  ChunkFile(ByteBuffer memory) {
    this.memory = memory;
    this.capacity = (memory.capacity() - HEADER_BYTES) / CHUNK_BYTES;
  }

  /** Returns where a chunk starts, which is also the size of a file with that many chunks. */
  static int start(int chunk) {
    return HEADER_BYTES + chunk * CHUNK_BYTES;
  }

  /** Makes a link's number from a random value that both of its ends know. */
  static long linkNumber(long random) {
    return random | Long.MIN_VALUE;
  }

  long state() {
    return (long) WORD.getVolatile(memory, 0);
  }

  void setState(long state) {
    WORD.setVolatile(memory, 0, state);
  }

  long owner(int chunk) {
    return (long) WORD.getAcquire(memory, ownerAt(chunk));
  }

  void setOwner(int chunk, long owner) {
    WORD.setRelease(memory, ownerAt(chunk), owner);
  }

  boolean replaceOwner(int chunk, long expected, long owner) {
    return owner(chunk) == expected && WORD.compareAndSet(memory, ownerAt(chunk), expected, owner);
  }

  void free(int chunk) {
    setOwner(chunk, FREE);
  }

  /** Frees what a link left unread. Neither of its ends may use it any more. */
  void freeAll(long owner) {
    for (int chunk = 0; chunk < capacity; chunk++) {
      replaceOwner(chunk, owner, FREE);
    }
  }

  private static int ownerAt(int chunk) {
    return OWNERS + chunk * Long.BYTES;
  }
}
