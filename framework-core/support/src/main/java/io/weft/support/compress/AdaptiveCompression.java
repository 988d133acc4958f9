package io.weft.support.compress;

import java.util.Arrays;
import java.util.function.LongSupplier;

/**
 * Compresses only while the link is slower than the codec, for {@code level=auto}.
 *
 * <p>The writer has a budget of codec time, its <i>lease</i>, which time spent waiting for the link
 * refills. The lease therefore runs out unless the link is the bottleneck even for compressed
 * bytes. The writer then sends uncompressed bytes, and gets a new lease once it has waited clearly
 * longer than the codec would have needed for them. On a link that is only a little slower than the
 * codec this repeats after every lease, so leases grow.
 *
 * <p>The clock is read around each block and each wait, and never while uncompressed bytes flow.
 */
final class AdaptiveCompression implements CompressionPolicy {
  /** What a link that is faster than the codec loses at its start, or after a false alarm. */
  private static final long FIRST_LEASE_NANOS = 8_000_000;

  /** The longest that a link which has become fast stays compressed. */
  private static final long LAST_LEASE_NANOS = 1_024_000_000;

  /** A link that keeps the writer waiting for a ninth of its time is the bottleneck. */
  private static final int LEASE_PER_WAIT = 8;

  /** One wait proves no more, since a reader that pauses says nothing about the link. */
  private static final long MAX_EXCESS_NANOS = 10_000_000;

  private static final long PROOF_NANOS = 3 * MAX_EXCESS_NANOS;

  /** The codec's speed depends on the data, so a block is timed after this much waiting. */
  private static final long SAMPLE_AFTER_NANOS = 100_000_000;

  private static final int SAMPLES = 5;

  private final LongSupplier clock;

  /** Nanoseconds a byte for the last blocks. Their median ignores a cold start or a lost core. */
  private final double[] samples = new double[SAMPLES];

  private final double[] sorted = new double[SAMPLES];
  private int nextSample;
  private double nanosPerByte;
  private long blockStart;

  private long lease = FIRST_LEASE_NANOS;
  private long leaseLeft = lease;

  // Since the lease ran out: the codec time saved, and by how much recent waits exceed it.
  private double savedNanos;
  private double savedSinceWait;
  private double excessNanos;
  private long waitedSinceSample;

  private boolean waiting;
  private long waitStart;

  AdaptiveCompression(LongSupplier clock) {
    this.clock = clock;
  }

  @Override
  public boolean allows() {
    return leaseLeft > 0 || waitedSinceSample >= SAMPLE_AFTER_NANOS;
  }

  @Override
  public void packing() {
    blockStart = clock.getAsLong();
  }

  @Override
  public void packed(int plainBytes) {
    long nanos = clock.getAsLong() - blockStart;
    samples[nextSample] = (double) nanos / plainBytes;
    nextSample = (nextSample + 1) % SAMPLES;
    System.arraycopy(samples, 0, sorted, 0, SAMPLES);
    Arrays.sort(sorted);
    nanosPerByte = sorted[SAMPLES / 2];
    waitedSinceSample = 0;
    // Even the shortest lease lasts for a full set of samples.
    leaseLeft = Math.max(0, leaseLeft - Math.min(nanos, lease / SAMPLES));
  }

  @Override
  public void passed(int bytes) {
    if (leaseLeft == 0) {
      savedSinceWait += bytes * nanosPerByte;
    }
  }

  @Override
  public void offered(boolean taken) {
    if (taken && waiting) {
      waited(clock.getAsLong() - waitStart);
    } else if (!taken && !waiting) {
      waitStart = clock.getAsLong();
    }
    waiting = !taken;
  }

  private void waited(long nanos) {
    if (leaseLeft > 0) {
      leaseLeft = Math.min(lease, leaseLeft + LEASE_PER_WAIT * nanos);
      return;
    }
    waitedSinceSample += nanos;
    excessNanos = Math.max(0, excessNanos + Math.min(nanos - savedSinceWait, MAX_EXCESS_NANOS));
    savedNanos += savedSinceWait;
    savedSinceWait = 0;
    if (excessNanos >= PROOF_NANOS) {
      boolean provedSoon = savedNanos < LAST_LEASE_NANOS / 4.0;
      lease = provedSoon ? Math.min(4 * lease, LAST_LEASE_NANOS) : FIRST_LEASE_NANOS;
      leaseLeft = lease;
      savedNanos = 0;
      excessNanos = 0;
    }
  }
}
