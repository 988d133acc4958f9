package io.weft.support.foreign;

import java.nio.ByteBuffer;

/**
 * Copies into a ring that another core reads. Where the two cores share a cache, ordinary stores
 * are the fastest. Where they do not, as between the dies of one EPYC, each line has to be taken
 * back from the reader, and {@linkplain StreamingStores streaming stores} are several times faster.
 * Threads move between cores, so now and then it times one copy of each kind. For one thread at a
 * time.
 */
public final class RingCopier {
  /** Shorter copies are about latency, and read no clock. */
  private static final int LONG_BYTES = 16 << 10;

  // In long copies. A trial of the slower kind can cost as much as eight of the other.
  private static final int SHORTEST_INTERVAL = 8;
  private static final int LONGEST_INTERVAL = 256;

  /** Streaming has to win clearly, since it also makes the reader fetch from memory. */
  private static final double HANDICAP = 1.5;

  private boolean streaming;
  private int interval = LONGEST_INTERVAL;
  private int untilTrial = LONGEST_INTERVAL;
  private double usualCost;
  private boolean doubted;

  /** Copies from the position of {@code src}, which stays, into a direct buffer. */
  public void copy(ByteBuffer ring, int at, ByteBuffer src, int length) {
    if (length < LONG_BYTES) {
      ring.put(at, src, src.position(), length);
    } else if (--untilTrial > 1) {
      copy(streaming, ring, at, src, length);
    } else {
      boolean kind = untilTrial == 1 ? streaming : !streaming;
      long start = System.nanoTime();
      copy(kind, ring, at, src, length);
      judge((System.nanoTime() - start) * (kind ? HANDICAP : 1) / length);
    }
  }

  private static void copy(boolean stream, ByteBuffer ring, int at, ByteBuffer src, int length) {
    int done = stream ? StreamingStores.copy(ring, at, src, length) : 0;
    ring.put(at + done, src, src.position() + done, length - done);
  }

  /** It takes two wins in a row to change, since any one copy may be interrupted. */
  private void judge(double cost) {
    if (untilTrial == 1) {
      usualCost = cost;
      return;
    }
    boolean won = cost < usualCost;
    streaming ^= won && doubted;
    doubted = won && !doubted;
    interval = won ? SHORTEST_INTERVAL : Math.min(2 * interval, LONGEST_INTERVAL);
    untilTrial = interval;
  }
}
