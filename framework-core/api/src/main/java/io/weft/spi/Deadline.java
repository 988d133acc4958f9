package io.weft.spi;

import java.time.Duration;

/** A moment on the monotonic clock by which something has to end. */
public final class Deadline {
  /** The deadline that never comes. Using it reads no clock. */
  public static final Deadline NONE = new Deadline(0, false);

  /** Far enough to mean never, and near enough that differences of nano times do not overflow. */
  private static final Duration FOREVER = Duration.ofDays(100 * 365);

  private final long atNanos;
  private final boolean comes;

  private Deadline(long atNanos, boolean comes) {
    this.atNanos = atNanos;
    this.comes = comes;
  }

  /** Returns the deadline that is {@code timeout} from now. */
  public static Deadline after(Duration timeout) {
    if (timeout.compareTo(FOREVER) >= 0) {
      return NONE;
    }
    return new Deadline(System.nanoTime() + (timeout.isNegative() ? 0 : timeout.toNanos()), true);
  }

  /** Returns the time left: 0 once expired, and {@link Long#MAX_VALUE} for {@link #NONE}. */
  public long remainingNanos() {
    return comes ? Math.max(0, atNanos - System.nanoTime()) : Long.MAX_VALUE;
  }

  /** Returns the time left, at least 1, for the JDK calls that take 0 to mean for ever. */
  public int timeoutMillis() {
    return Math.clamp(Math.ceilDiv(remainingNanos(), 1_000_000L), 1, Integer.MAX_VALUE);
  }

  /** Returns whether the moment has come. */
  public boolean expired() {
    return remainingNanos() == 0;
  }

  /** Returns this deadline, or the one that is {@code timeout} from now if that comes first. */
  public Deadline atMost(Duration timeout) {
    Deadline other = after(timeout);
    return !comes || (other.comes && other.atNanos - atNanos < 0) ? other : this;
  }
}
