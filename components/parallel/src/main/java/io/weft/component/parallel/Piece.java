package io.weft.component.parallel;

/** A range of the stream that is sent as one data frame, on one lane or on several. */
final class Piece {
  final long offset;
  final int length;

  /** A bit for each lane that it is assigned to. */
  long lanes;

  /** When it was last assigned. */
  long assignedNanos;

  boolean delivered;

  Piece(long offset, int length) {
    this.offset = offset;
    this.length = length;
  }

  long end() {
    return offset + length;
  }
}
