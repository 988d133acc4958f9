package io.weft.mpi.spi;

/**
 * Records one rank's steps, as a graph that is run later and may be replayed.
 *
 * <p>Write the steps as a sequential program. They start in that order, and sends and receives then
 * go on side by side. A step waits for exactly those earlier ones that write what it uses, or read
 * what it writes, and the steps after it wait with it. The operation ends when all have ended.
 *
 * <p>Messages between two ranks match in order. A send may last until its receive has started.
 *
 * <p>Each method throws {@link IllegalArgumentException} for a rank or a region that does not
 * exist, and for a write to {@link Region.Area#INPUT}.
 */
public interface Schedule {
  /** Returns new working memory, whose contents are undefined. */
  Region scratch(long bytes);

  /** Sends one message, which may be empty. */
  void send(int rank, Region from);

  /** Receives one message. */
  void receive(int rank, Region into);

  /** Copies to a region that is at least as long. Copying a region to itself costs nothing. */
  void copy(Region from, Region into);

  /** Applies the reduction: {@code right = left op right}. Both hold the same whole elements. */
  void combine(Region left, Region right);

  /** Makes the next step wait for all earlier ones. */
  void fence();
}
