package io.weft.mpi.spi;

import java.util.Objects;

/**
 * A range of packed bytes. It names no buffer, so one schedule can be replayed on many.
 *
 * @param offset in bytes, from the start of the area
 */
public record Region(Area area, long offset, long length) {
  /** Where a region lies. */
  public enum Area {
    /** The caller's send buffer, which no step may write. */
    INPUT,
    /** The caller's receive buffer. */
    OUTPUT,
    /** Memory from {@link Schedule#scratch}. */
    SCRATCH
  }

  /** Refuses a negative offset or length. */
  public Region {
    if (offset < 0 || length < 0) {
      throw new IllegalArgumentException("a region of " + length + " bytes at " + offset);
    }
  }

  /** Returns {@code bytes} of it, which start {@code from} bytes in. */
  public Region slice(long from, long bytes) {
    Objects.checkFromIndexSize(from, bytes, length);
    return new Region(area, offset + from, bytes);
  }

  /** Returns the offset of the first byte after it. */
  public long end() {
    return offset + length;
  }

  /** Says whether the two have a byte in common. */
  public boolean overlaps(Region other) {
    return area == other.area && Math.max(offset, other.offset) < Math.min(end(), other.end());
  }
}
