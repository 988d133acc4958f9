package mpi;

import io.weft.mpi.engine.Context;
import io.weft.mpi.topology.CartesianGrid;
import org.jspecify.annotations.Nullable;

/** The mpiJava 1.2 form of {@link CartComm}. */
public final class Cartcomm extends GridCalls {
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
    return getTopo();
  }

  /** As {@code getRank}. */
  public int Rank(int[] coords) {
    return getRank(coords);
  }

  /** As {@code getCoords}. */
  public int[] Coords(int rank) {
    return getCoords(rank);
  }

  /** As {@code shift}. */
  public ShiftParms Shift(int direction, int disp) {
    return shift(direction, disp);
  }

  /** As {@link CartComm#sub}. */
  public Cartcomm Sub(boolean[] remainDims) {
    return slice(remainDims, Cartcomm::new);
  }

  /** As {@code map}. */
  public int Map(int[] dims, boolean[] periods) {
    return map(dims, periods);
  }

  /** As {@code createDims}. */
  public static void Dims_create(int nnodes, int[] dims) {
    createDims(nnodes, dims);
  }
}
