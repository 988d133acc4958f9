package io.weft.spi;

/** One of the two independent halves of a link. */
public enum Direction {
  READ,
  WRITE
}
