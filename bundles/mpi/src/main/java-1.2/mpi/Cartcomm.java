package mpi;

import static mpi.Binding.MPI_JAVA;

import io.weft.mpi.engine.Context;
import io.weft.mpi.topology.CartesianGrid;
import io.weft.mpi.topology.GridDimensions;
import org.jspecify.annotations.Nullable;

/** The mpiJava 1.2 form of {@link CartComm}. */
public final class Cartcomm extends AbstractCartComm {
  Cartcomm(@Nullable Context context, CartesianGrid grid) {
    super(context, grid);
  }

  @Override
  public Cartcomm dup() {
    return dupInto(new Cartcomm(null, grid));
  }

  @Override
  public Cartcomm iDup() {
    return dupLaterInto(new Cartcomm(null, grid));
  }

  /** As {@code getTopo}. */
  public CartParms Get() {
    return MPI_JAVA.get(this, this::parameters);
  }

  /** As {@code getRank}. */
  public int Rank(int[] coords) {
    return MPI_JAVA.get(this, () -> grid.rank(coords));
  }

  /** As {@code getCoords}. */
  public int[] Coords(int rank) {
    return MPI_JAVA.get(this, () -> grid.coordinates(rank));
  }

  public ShiftParms Shift(int direction, int disp) {
    return MPI_JAVA.get(this, () -> partners(direction, disp));
  }

  /** As {@link CartComm#sub}. */
  public Cartcomm Sub(boolean[] remainDims) {
    return MPI_JAVA.get(this, () -> slice(remainDims, Cartcomm::new));
  }

  public int Map(int[] dims, boolean[] periods) {
    return MPI_JAVA.get(this, () -> rankIn(dims, periods));
  }

  /** As {@code createDims}. */
  public static void Dims_create(int nnodes, int[] dims) {
    MPI_JAVA.run(() -> GridDimensions.fill(nnodes, dims));
  }
}
