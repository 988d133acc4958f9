package mpi;

import static mpi.Binding.OPEN_MPI;

import io.weft.mpi.coll.Neighbourhood;
import io.weft.mpi.engine.Context;
import io.weft.mpi.engine.ContextFactory;
import io.weft.mpi.topology.CartesianGrid;
import io.weft.mpi.topology.GridDimensions;
import java.util.List;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** What {@link CartComm} and its mpiJava 1.2 form share: the calls on a Cartesian grid. */
abstract class AbstractCartComm extends Intracomm {
  final CartesianGrid grid;

  AbstractCartComm(@Nullable Context context, CartesianGrid grid) {
    super(context);
    this.grid = grid;
  }

  /** Returns the grid's shape, and this rank's place in it. */
  public CartParms getTopo() {
    return OPEN_MPI.get(this, this::parameters);
  }

  /** Returns the rank at a point. On a periodic axis any coordinate will do. */
  public int getRank(int[] coords) {
    return OPEN_MPI.get(this, () -> grid.rank(coords));
  }

  public int[] getCoords(int rank) {
    return OPEN_MPI.get(this, () -> grid.coordinates(rank));
  }

  /** Returns this rank's partners when all data moves {@code disp} steps along one axis. */
  public ShiftParms shift(int direction, int disp) {
    return OPEN_MPI.get(this, () -> partners(direction, disp));
  }

  /** Returns the rank that this one would have in such a grid, or {@link MPI#UNDEFINED}. */
  public int map(int[] dims, boolean[] periods) {
    return OPEN_MPI.get(this, () -> rankIn(dims, periods));
  }

  /**
   * Fills the zeros in {@code dims} with lengths that make a grid of {@code nnodes}, as evenly as
   * it can.
   */
  public static void createDims(int nnodes, int[] dims) {
    OPEN_MPI.run(() -> GridDimensions.fill(nnodes, dims));
  }

  final CartParms parameters() {
    return new CartParms(grid.dims(), grid.periods(), grid.coordinates(rank()));
  }

  final ShiftParms partners(int axis, int steps) {
    return new ShiftParms(partner(axis, -(long) steps), partner(axis, steps));
  }

  final int rankIn(int[] dims, boolean[] periods) {
    return rankAmong(new CartesianGrid(dims, periods, size()).size());
  }

  final <T extends Comm> T slice(
      boolean[] kept, BiFunction<@Nullable Context, CartesianGrid, T> make) {
    CartesianGrid slice = grid.slice(kept);
    return child(make.apply(ContextFactory.split(context(), grid.sliceOf(rank(), kept), 0), slice));
  }

  @Override
  final int topology() {
    return MPI.CART;
  }

  @Override
  final Neighbourhood neighbourhood() {
    List<Integer> neighbours = grid.neighbours(rank());
    return new Neighbourhood(neighbours, neighbours, true);
  }

  private int partner(int axis, long steps) {
    int rank = grid.neighbour(rank(), axis, steps);
    return rank == CartesianGrid.NO_NEIGHBOUR ? MPI.PROC_NULL : rank;
  }
}
