package io.weft.mpi.data;

import java.lang.foreign.MemorySegment;

/** A reduction operation on the packed items of one datatype. It is thread-safe. */
public interface Combiner {
  /**
   * Sets each item of {@code inout} to {@code in op inout}.
   *
   * @param bytes a multiple of {@link #unit}
   */
  void combine(MemorySegment in, long inAt, MemorySegment inout, long inoutAt, long bytes);

  /** Tells whether the operands may be swapped. */
  boolean commutative();

  /** Returns the fewest bytes that can be combined: data may be cut at its multiples. */
  long unit();
}
