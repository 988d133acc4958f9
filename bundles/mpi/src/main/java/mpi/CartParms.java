package mpi;

/** The shape of a Cartesian grid, and the calling rank's place in it. */
public final class CartParms {
  /** The number of ranks along each axis. */
  public final int[] dims;

  /** Whether each axis wraps round. */
  public final boolean[] periods;

  /** The calling rank's coordinates. */
  public final int[] coords;

  CartParms(int[] dims, boolean[] periods, int[] coords) {
    this.dims = dims;
    this.periods = periods;
    this.coords = coords;
  }

  public int getDimCount() {
    return dims.length;
  }

  /** Returns the number of ranks along axis {@code i}. */
  public int getDim(int i) {
    return dims[i];
  }

  public boolean getPeriod(int i) {
    return periods[i];
  }

  /** Returns the calling rank's coordinate on axis {@code i}. */
  public int getCoord(int i) {
    return coords[i];
  }
}
