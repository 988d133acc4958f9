package mpi;

import io.weft.mpi.coll.Neighbourhood;
import io.weft.mpi.data.Fault;
import io.weft.mpi.engine.Context;
import io.weft.mpi.engine.Contexts;
import io.weft.mpi.topology.CartesianGrid;
import io.weft.mpi.topology.GridDimensions;
import java.util.List;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** The calls of a communicator on a Cartesian grid, in both faces. */
abstract class GridCalls extends Intracomm {
  final CartesianGrid grid;

  GridCalls(@Nullable Context context, CartesianGrid grid) {
    super(context);
    this.grid = grid;
  }

  /** Returns the grid's shape, and this rank's place in it. */
  public CartParms getTopo() throws MPIException {
    return new CartParms(grid.dims(), grid.periods(), getCoords(getRank()));
  }

  /** Returns the rank at a point. On a periodic axis any coordinate will do. */
  public int getRank(int[] coords) throws MPIException {
    return attempt(() -> grid.rank(coords));
  }

  /** Returns a rank's point. */
  public int[] getCoords(int rank) throws MPIException {
    return attempt(() -> grid.coordinates(rank));
  }

  /** Returns this rank's partners when all data moves {@code disp} steps along one axis. */
  public ShiftParms shift(int direction, int disp) throws MPIException {
    return attempt(
        () -> new ShiftParms(partner(direction, -(long) disp), partner(direction, disp)));
  }

  /** Returns the rank that this one would have in such a grid, or {@link MPI#UNDEFINED}. */
  public int map(int[] dims, boolean[] periods) throws MPIException {
    return rankAmong(lattice(dims, periods).size());
  }

  /**
   * Fills the zeros in {@code dims} with lengths that make a grid of {@code nnodes}, as evenly as
   * it can.
   */
  public static void createDims(int nnodes, int[] dims) throws MPIException {
    try {
      GridDimensions.fill(nnodes, dims);
    } catch (Fault fault) {
      throw MPI.failed(fault);
    }
  }

  final <T extends Comm> T slice(
      boolean[] kept, BiFunction<@Nullable Context, CartesianGrid, T> make) {
    return attempt(
        () -> {
          CartesianGrid slice = grid.slice(kept);
          return child(
              make.apply(Contexts.split(context(), grid.sliceOf(getRank(), kept), 0), slice));
        });
  }

  @Override
  final int topology() {
    return MPI.CART;
  }

  @Override
  final Neighbourhood neighbourhood() {
    List<Integer> neighbours = grid.neighbours(getRank());
    return new Neighbourhood(neighbours, neighbours, true);
  }

  private int partner(int axis, long steps) {
    int rank = grid.neighbour(getRank(), axis, steps);
    return rank == CartesianGrid.NO_NEIGHBOUR ? MPI.PROC_NULL : rank;
  }
}
