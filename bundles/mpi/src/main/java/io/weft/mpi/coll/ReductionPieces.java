package io.weft.mpi.coll;

import org.jspecify.annotations.Nullable;

/**
 * A long reduction, cut into pieces of whole items that are reduced one after the other. Scratch
 * memory and packed copies are then as long as a piece, whatever the algorithm.
 *
 * @param full the plan of every piece but the last
 * @param stride the bytes from the origin of one piece to that of the next
 */
record ReductionPieces(
    PreparedCall full,
    PreparedCall last,
    int count,
    long stride,
    @Nullable Object in,
    long inOrigin,
    @Nullable Object out,
    long outOrigin) {
  PreparedCall plan(int piece) {
    return piece == count - 1 ? last : full;
  }
}
