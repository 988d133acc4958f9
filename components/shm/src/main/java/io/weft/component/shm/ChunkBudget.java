package io.weft.component.shm;

import io.weft.internal.lifecycle.PeriodicTask;
import java.io.Closeable;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Bounds the chunks that one node has for sending, to all of its peers together. At the limit a
 * peer gets a free chunk of one that has at least two more, so busy peers end with equal shares and
 * no chunk moves to and fro. Chunks that lie unused go back to the system.
 */
final class ChunkBudget implements Closeable {
  private final int limit;
  private final Duration idleTime;

  /** Written under this object's lock. */
  private final AtomicInteger allocated = new AtomicInteger();

  // Guarded by this.
  private final Set<ChunkAllocator> allocators = new LinkedHashSet<>();
  private @Nullable PeriodicTask reclaimer;
  private boolean closed;

  /**
   * Creates a budget.
   *
   * @param idleTime an unused chunk is released after once to twice this time
   */
  ChunkBudget(long limitBytes, Duration idleTime) {
    this.limit = Math.toIntExact(limitBytes / ChunkFile.CHUNK_BYTES);
    this.idleTime = idleTime;
  }

  /** Returns how many chunks a new file may hold: a peer that stalls leaves others a quarter. */
  int fileCapacity() {
    return Math.min(limit - limit / 4, ChunkFile.MAX_CAPACITY);
  }

  /** Tells whether a file may grow for speed alone, while it still has free chunks. */
  boolean isPlentiful() {
    return allocated.get() < limit / 4;
  }

  /** Adds a chunk for {@code owner} to an allocator, and returns it, or {@code NONE}. */
  synchronized int grow(ChunkAllocator allocator, long owner) {
    if (allocator.allocated() == allocator.chunks.capacity
        || (allocated.get() == limit && !takeFromLargerThan(allocator.allocated() + 1))) {
      return ChunkAllocator.NONE;
    }
    int chunk = allocator.grow(owner);
    if (chunk != ChunkAllocator.NONE) {
      allocated.incrementAndGet();
      allocators.add(allocator);
      if (reclaimer == null && !closed) {
        reclaimer = PeriodicTask.of(idleTime, this::reclaim).start();
      }
    }
    return chunk;
  }

  private boolean takeFromLargerThan(int chunks) {
    ChunkAllocator largest = null;
    int most = chunks;
    for (ChunkAllocator other : allocators) {
      if (other.allocated() > most && other.isLastChunkFree()) {
        largest = other;
        most = other.allocated();
      }
    }
    return largest != null && allocated.addAndGet(-largest.shrinkTo(most - 1)) < limit;
  }

  private synchronized void reclaim() {
    for (ChunkAllocator allocator : allocators) {
      allocated.addAndGet(-allocator.shrinkToRecentUse());
    }
    if (allocated.get() == 0 && reclaimer != null) {
      reclaimer.cancel();
      reclaimer = null;
    }
  }

  /** Releases an allocator's free chunks, and stops counting the others. */
  synchronized void remove(ChunkAllocator allocator) {
    if (allocators.remove(allocator)) {
      allocated.addAndGet(-allocator.allocated());
      allocator.shrinkTo(0);
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    if (reclaimer != null) {
      reclaimer.cancel();
    }
  }
}
