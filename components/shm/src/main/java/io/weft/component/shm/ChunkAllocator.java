package io.weft.component.shm;

import io.weft.internal.lifecycle.Resources;
import java.io.Closeable;
import java.io.IOException;
import java.io.RandomAccessFile;

/**
 * The sender's side of a {@link ChunkFile}. It prefers the first chunks, so that the file can
 * shrink from its end. Any thread may claim a chunk. The {@link ChunkBudget} grows and shrinks the
 * file, under its own lock.
 */
final class ChunkAllocator implements Closeable {
  static final int NONE = -1;

  /** After a refusal the links use their rings for this long, before the budget is asked again. */
  private static final long RETRY_NANOS = 1_000_000;

  /**
   * This many chunks are used in turn. One that the receiver has just read is still in its core's
   * cache, and filling that one takes about a third longer.
   */
  private static final int ROTATION = 16;

  private static final byte[] ZEROS = new byte[ChunkFile.CHUNK_BYTES];

  final ChunkFile chunks;

  /** Not a channel, which an interrupt of any writer would close. */
  private final RandomAccessFile file;

  private final ChunkBudget budget;

  /** How many chunks have memory. */
  private volatile int allocated;

  // Not synchronized: a lost update only changes when the file grows or shrinks.
  private int recentlyUsed;
  private int nextInTurn;
  private long retryAtNanos = System.nanoTime();

  ChunkAllocator(ChunkFile chunks, RandomAccessFile file, ChunkBudget budget) {
    this.chunks = chunks;
    this.file = file;
    this.budget = budget;
  }

  /**
   * Returns a chunk that now belongs to {@code owner}, or {@link #NONE}.
   *
   * @param backlogged keeps a link from the last quarter of the file, so that links whose readers
   *     have stalled leave some chunks to the others
   */
  int claim(long owner, boolean backlogged) {
    int end = chunks.capacity - (backlogged ? chunks.capacity / 4 : 0);
    int chunk = claimInTurn(owner, end);
    if (chunk == NONE) {
      chunk = claimFirstFree(owner, end);
    }
    if (chunk >= recentlyUsed) {
      recentlyUsed = chunk + 1;
    }
    return chunk;
  }

  private int claimInTurn(long owner, int end) {
    int chunk = nextInTurn;
    if (chunk >= end || (chunk >= allocated && !budget.isPlentiful())) {
      chunk = 0;
    }
    nextInTurn = (chunk + 1) % ROTATION;
    if (chunk >= allocated) {
      return claimNew(owner);
    }
    return chunks.replaceOwner(chunk, ChunkFile.FREE, owner) ? chunk : NONE;
  }

  private int claimFirstFree(long owner, int end) {
    int count = Math.min(allocated, end);
    for (int chunk = 0; chunk < count; chunk++) {
      if (chunks.replaceOwner(chunk, ChunkFile.FREE, owner)) {
        return chunk;
      }
    }
    return count < end ? claimNew(owner) : NONE;
  }

  private int claimNew(long owner) {
    long now = System.nanoTime();
    if (now - retryAtNanos < 0) {
      return NONE;
    }
    int chunk = budget.grow(this, owner);
    if (chunk == NONE) {
      retryAtNanos = now + RETRY_NANOS;
    }
    return chunk;
  }

  int allocated() {
    return allocated;
  }

  /** Adds a chunk for {@code owner}, and returns it, or {@link #NONE} if there is no memory. */
  int grow(long owner) {
    int chunk = allocated;
    try {
      // Writing is what allocates. A page of a mapping that finds no room raises SIGBUS instead.
      file.seek(ChunkFile.start(chunk));
      file.write(ZEROS);
    } catch (IOException full) {
      truncate();
      return NONE;
    }
    chunks.setOwner(chunk, owner);
    allocated = chunk + 1;
    return chunk;
  }

  boolean isLastChunkFree() {
    return allocated > 0 && chunks.owner(allocated - 1) == ChunkFile.FREE;
  }

  /** Releases free chunks from the end, but keeps that many. Returns how many it released. */
  int shrinkTo(int kept) {
    int before = allocated;
    int count = before;
    while (count > kept && chunks.replaceOwner(count - 1, ChunkFile.FREE, ChunkFile.UNALLOCATED)) {
      count--;
    }
    if (count < before) {
      allocated = count;
      truncate();
    }
    return before - count;
  }

  /** Releases the chunks that nobody has claimed since the last call, and returns how many. */
  int shrinkToRecentUse() {
    int used = recentlyUsed;
    recentlyUsed = 0;
    nextInTurn = 0;
    return shrinkTo(used);
  }

  private void truncate() {
    // After a failure the pages stay until the file is next truncated or closed.
    Resources.closeQuietly(() -> file.setLength(ChunkFile.start(allocated)));
  }

  /** Chunks that are still unread stay for the receiver, until it closes its mapping too. */
  @Override
  public void close() {
    budget.remove(this);
    Resources.closeQuietly(file);
  }
}
