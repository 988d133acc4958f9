package io.weft.support.fabric;

/** Tells how long a counter has stood still, with no reading of the clock where it is counted. */
final class IdleClock {
  private long seen;
  private long changedAtNanos;

  /** Returns the time since a call first saw this count. */
  long idleNanos(long count, long nowNanos) {
    if (count != seen) {
      seen = count;
      changedAtNanos = nowNanos;
    }
    return nowNanos - changedAtNanos;
  }
}
