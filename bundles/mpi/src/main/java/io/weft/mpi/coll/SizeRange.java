package io.weft.mpi.coll;

import io.weft.spi.Quantities;
import java.util.List;

/** The numbers from {@code min} to {@code max}, both included. */
public record SizeRange(long min, long max) {
  static final SizeRange ALL = new SizeRange(0, Long.MAX_VALUE);

  /** Reads {@code 8}, {@code 0-4k} or {@code 1m-inf}. */
  static SizeRange parse(String text) {
    String[] ends = text.split("-", -1);
    if (ends.length > 2) {
      throw new IllegalArgumentException("bad range \"" + text + "\": expected one as in 0-4k");
    }
    String last = ends[ends.length - 1].strip();
    SizeRange range =
        new SizeRange(
            Quantities.size(ends[0]), last.equals("inf") ? Long.MAX_VALUE : Quantities.size(last));
    if (range.min > range.max) {
      throw new IllegalArgumentException("the range " + text + " ends before it starts");
    }
    return range;
  }

  boolean contains(long value) {
    return min <= value && value <= max;
  }

  @Override
  public String toString() {
    return min == max ? number(min) : number(min) + "-" + number(max);
  }

  private static String number(long value) {
    if (value == Long.MAX_VALUE) {
      return "inf";
    }
    int unit = value == 0 ? 0 : Math.min(Long.numberOfTrailingZeros(value) / 10, 3);
    return (value >> (10 * unit)) + List.of("", "k", "m", "g").get(unit);
  }
}
