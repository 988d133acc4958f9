package io.weft.component.parallel;

/** A stretch of the stream that travels as one frame, on one lane or on several. */
final class Piece {
  final long offset;
  final int length;

  /** A bit for each lane that has been given it. */
  long lanes;

  /** When a lane was last given it. */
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
