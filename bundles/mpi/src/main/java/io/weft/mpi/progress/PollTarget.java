package io.weft.mpi.progress;

/** A peer as the progress engine sees it. Both methods are called under the engine's lock. */
public interface PollTarget {
  /** Tells whether it has an open connection. */
  boolean isConnected();

  /** Reads and writes what its connection allows now, without waiting. */
  void serve();
}
