package io.weft.component.parallel;

import io.weft.internal.buffer.ObjectPool;
import io.weft.support.flow.Inbox;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.TreeMap;

/**
 * Reorders the pieces of a stream, and drops duplicates. Out-of-order bytes lie within the credit
 * of the inbox, so the two together hold at most one window. Not thread-safe.
 */
final class Reassembly {
  private static final int PAGE_BYTES = 16 * 1024;
  private static final long UNKNOWN = Long.MAX_VALUE;
  private static final ObjectPool<byte[]> PAGE_POOL =
      new ObjectPool<>(512, () -> new byte[PAGE_BYTES]);

  private final Inbox inbox;

  /** The out-of-order bytes, by page number: their offset divided by the size of a page. */
  private final TreeMap<Long, byte[]> pages = new TreeMap<>();

  /** The start and end offset of each contiguous range of them. No two ranges are adjacent. */
  private final TreeMap<Long, Long> runs = new TreeMap<>();

  private long length = UNKNOWN;
  private long blockedAt;
  private boolean blockedPending;

  Reassembly(Inbox inbox) {
    this.inbox = inbox;
  }

  void put(long offset, ByteBuffer src) throws ProtocolException {
    if (offset < 0 || offset > Math.min(inbox.limit(), length) - src.remaining()) {
      throw new ProtocolException("the other end sent beyond its credit, or after its end");
    }
    long repeated = inbox.received() - offset;
    if (repeated < 0) {
      keep(offset, src);
    } else if (repeated < src.remaining()) {
      inbox.put(src.position(src.position() + (int) repeated));
      deliverInOrder();
    }
  }

  private void keep(long offset, ByteBuffer src) throws ProtocolException {
    long start = offset;
    long end = offset + src.remaining();
    for (long at = offset; src.hasRemaining(); ) {
      int within = (int) (at % PAGE_BYTES);
      int step = Math.min(src.remaining(), PAGE_BYTES - within);
      src.get(page(at), within, step);
      at += step;
    }
    for (Map.Entry<Long, Long> run;
        (run = runs.floorEntry(end)) != null && run.getValue() >= start; ) {
      start = Math.min(start, run.getKey());
      end = Math.max(end, run.getValue());
      runs.remove(run.getKey());
    }
    runs.put(start, end);
    if (runs.size() > LaneScheduler.MAX_PIECES) {
      throw new ProtocolException("the other end left over " + LaneScheduler.MAX_PIECES + " gaps");
    }
  }

  private byte[] page(long offset) {
    return pages.computeIfAbsent(offset / PAGE_BYTES, _ -> PAGE_POOL.take());
  }

  /** Moves to the inbox all that no longer follows a gap. */
  private void deliverInOrder() throws ProtocolException {
    long at = inbox.received();
    while (!runs.isEmpty() && runs.firstKey() <= at) {
      for (long end = runs.pollFirstEntry().getValue(); at < end; ) {
        int within = (int) (at % PAGE_BYTES);
        int step = (int) Math.min(end - at, PAGE_BYTES - within);
        inbox.put(ByteBuffer.wrap(page(at), within, step));
        at += step;
      }
    }
    while (!pages.isEmpty() && (runs.isEmpty() || pages.firstKey() < at / PAGE_BYTES)) {
      PAGE_POOL.give(pages.pollFirstEntry().getValue());
    }
    if (blockedPending && at >= blockedAt) {
      blockedPending = false;
      inbox.senderBlocked();
    }
    if (at == length) {
      inbox.end();
    }
  }

  /** Handles a blocked frame. The inbox is told once the bytes before that offset have arrived. */
  void blocked(long offset) throws ProtocolException {
    if (!blockedPending && offset > blockedAt) {
      blockedAt = offset;
      blockedPending = true;
      deliverInOrder();
    }
  }

  /** Handles an end frame, which may arrive before the last bytes. */
  void end(long offset) throws ProtocolException {
    long furthest = runs.isEmpty() ? inbox.received() : runs.lastEntry().getValue();
    if (offset < furthest || offset > inbox.limit() || (length != UNKNOWN && offset != length)) {
      throw new ProtocolException("the other end ended the stream at the wrong offset");
    }
    length = offset;
    deliverInOrder();
  }

  /** Returns the memory that out-of-order bytes take. */
  long heldBytes() {
    return (long) pages.size() * PAGE_BYTES;
  }
}
