package mpi;

/** A rank's two partners in a shift. Off the end of a grid a partner is {@link MPI#PROC_NULL}. */
public final class ShiftParms {
  /** The rank to receive from. */
  public final int rank_source;

  /** The rank to send to. */
  public final int rank_dest;

  ShiftParms(int source, int destination) {
    rank_source = source;
    rank_dest = destination;
  }

  public int getRankSource() {
    return rank_source;
  }

  public int getRankDest() {
    return rank_dest;
  }
}
