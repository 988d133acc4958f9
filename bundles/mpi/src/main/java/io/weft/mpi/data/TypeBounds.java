package io.weft.mpi.data;

/**
 * The true bounds of a datatype's data, and the lower and upper bounds that markers or resizing
 * have set.
 */
final class TypeBounds {
  /** The true bounds: 0 and 0 while there is no data. */
  long start;

  long end;

  private long lower = Long.MAX_VALUE;
  private long upper = Long.MIN_VALUE;
  private boolean lowerFixed;
  private boolean upperFixed;

  static TypeBounds ofData(long bytes) {
    TypeBounds bounds = new TypeBounds();
    bounds.end = bytes;
    bounds.fix(0, bytes, false, false);
    return bounds;
  }

  void fix(long newLower, long newUpper, boolean fixLower, boolean fixUpper) {
    lower = newLower;
    upper = newUpper;
    lowerFixed = fixLower;
    upperFixed = fixUpper;
  }

  /** Grows to hold copies of {@code part} with origins from {@code first} to {@code last}. */
  void include(TypeBounds part, long first, long last) {
    if (part.end > part.start) {
      boolean empty = end == start;
      start = Math.min(empty ? Long.MAX_VALUE : start, Math.addExact(first, part.start));
      end = Math.max(empty ? Long.MIN_VALUE : end, Math.addExact(last, part.end));
    }
    if (part.isEmpty()) {
      return;
    }
    // A fixed bound overrides any that is not.
    if (part.lowerFixed || !lowerFixed) {
      long bound = Math.addExact(first, part.lower);
      lower = part.lowerFixed == lowerFixed ? Math.min(lower, bound) : bound;
      lowerFixed = part.lowerFixed;
    }
    if (part.upperFixed || !upperFixed) {
      long bound = Math.addExact(last, part.upper);
      upper = part.upperFixed == upperFixed ? Math.max(upper, bound) : bound;
      upperFixed = part.upperFixed;
    }
  }

  long lower() {
    return isEmpty() ? 0 : lower;
  }

  /** Unless the upper bound is fixed, it is padded so that the next item is aligned too. */
  long extent(int alignment) {
    long span = isEmpty() ? 0 : Math.subtractExact(upper, lower);
    return upperFixed ? span : Math.ceilDiv(span, alignment) * alignment;
  }

  private boolean isEmpty() {
    return lower == Long.MAX_VALUE;
  }
}
