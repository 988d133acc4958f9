package io.weft.support.compress;

/**
 * Decides whether the writer compresses, from the events that the writer reports. Only the writing
 * thread calls it.
 */
interface CompressionPolicy {
  /** Compresses whatever shrinks, and never reads a clock. */
  CompressionPolicy NONE = () -> true;

  /** Returns whether the next bytes are worth compressing, if they shrink. */
  boolean allows();

  /** The codec starts on a block. */
  default void packing() {}

  /** The codec has finished a block of that many plain bytes. */
  default void packed(int plainBytes) {}

  /** That many bytes were taken as they are. */
  default void passed(int bytes) {}

  /** The link below has been offered bytes, and has taken some or none. */
  default void offered(boolean taken) {}
}
