package mpi;

import static mpi.Binding.MPI_JAVA;

import io.weft.mpi.engine.Context;
import io.weft.mpi.topology.Graph;
import org.jspecify.annotations.Nullable;

/** The mpiJava 1.2 form of {@link GraphComm}. */
public final class Graphcomm extends AbstractGraphComm {
  Graphcomm(@Nullable Context context, Graph whole) {
    super(context, whole, null);
  }

  @Override
  public Graphcomm dup() {
    return dupInto(new Graphcomm(null, whole()));
  }

  @Override
  public Graphcomm iDup() {
    return dupLaterInto(new Graphcomm(null, whole()));
  }

  /** As {@code getDims}. */
  public GraphParms Get() {
    return MPI_JAVA.get(this, this::parameters);
  }

  /** As {@code getNeighbors}. */
  public int[] Neighbours(int rank) {
    return MPI_JAVA.get(this, () -> whole().neighbours(rank));
  }

  public int Map(int[] index, int[] edges) {
    return MPI_JAVA.get(this, () -> rankIn(index, edges));
  }
}
