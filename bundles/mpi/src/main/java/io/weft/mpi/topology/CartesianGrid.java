package io.weft.mpi.topology;

import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** A Cartesian grid, whose ranks count fastest along the last axis. It is immutable. */
public final class CartesianGrid {
  /** The neighbour beyond the end of an axis that does not wrap round. */
  public static final int NO_NEIGHBOUR = -1;

  private final int[] dims;
  private final boolean[] periods;
  private final int size;

  /** Checks and copies the shape of a grid of at most {@code ranks} points. */
  public CartesianGrid(int[] dims, boolean[] periods, int ranks) {
    checkAxes(
        "periods",
        Fault.checkArray(periods, "periods").length,
        Fault.checkArray(dims, "dimensions").length);
    long points = 1;
    for (int length : dims) {
      points *= length;
      if (length < 1 || points > ranks) {
        throw new Fault(
            length < 1 ? ErrorClass.DIMS : ErrorClass.ARG,
            "a grid of " + Arrays.toString(dims) + " cannot be made from " + ranks + " ranks");
      }
    }
    this.dims = dims.clone();
    this.periods = Arrays.copyOf(periods, dims.length);
    size = (int) points;
  }

  /** Returns the number of points. */
  public int size() {
    return size;
  }

  /** Returns the length of each axis. */
  public int[] dims() {
    return dims.clone();
  }

  /** Says for each axis whether it wraps round. */
  public boolean[] periods() {
    return periods.clone();
  }

  /** Returns a rank's coordinates. */
  public int[] coordinates(int rank) {
    Graph.checkRank(rank, size);
    int[] coordinates = new int[dims.length];
    for (int axis = dims.length - 1, rest = rank; axis >= 0; rest /= dims[axis--]) {
      coordinates[axis] = rest % dims[axis];
    }
    return coordinates;
  }

  /** Returns the rank at a point. */
  public int rank(int[] coordinates) {
    checkAxes("coordinates", Fault.checkArray(coordinates, "coordinates").length, dims.length);
    int rank = 0;
    for (int axis = 0; axis < dims.length; axis++) {
      if (isOutside(axis, coordinates[axis])) {
        throw new Fault(
            ErrorClass.ARG,
            "the coordinate %s is off axis %s, which has %s points and is not periodic"
                .formatted(coordinates[axis], axis, dims[axis]));
      }
      rank = rank * dims[axis] + Math.floorMod(coordinates[axis], dims[axis]);
    }
    return rank;
  }

  /**
   * Returns the rank that is so many steps along an axis from another, or {@link #NO_NEIGHBOUR}.
   */
  public int neighbour(int rank, int axis, long steps) {
    if (axis < 0 || axis >= dims.length) {
      throw new Fault(ErrorClass.DIMS, "there is no axis " + axis + " in a grid of " + dims.length);
    }
    int[] point = coordinates(rank);
    if (isOutside(axis, point[axis] + steps)) {
      return NO_NEIGHBOUR;
    }
    point[axis] = Math.floorMod(point[axis] + steps, dims[axis]);
    return rank(point);
  }

  /** Returns a rank's neighbours: on each axis the one before it, then the one after. */
  public List<Integer> neighbours(int rank) {
    return IntStream.range(0, 2 * dims.length)
        .mapToObj(i -> neighbour(rank, i / 2, i % 2 == 0 ? -1 : 1))
        .toList();
  }

  /** Returns the grid of the axes that are kept. */
  public CartesianGrid slice(boolean[] kept) {
    checkAxes("axes to keep", Fault.checkArray(kept, "axes to keep").length, dims.length);
    int[] axes = IntStream.range(0, dims.length).filter(axis -> kept[axis]).toArray();
    boolean[] wraps = new boolean[axes.length];
    for (int i = 0; i < axes.length; i++) {
      wraps[i] = periods[axes[i]];
    }
    return new CartesianGrid(Arrays.stream(axes).map(axis -> dims[axis]).toArray(), wraps, size);
  }

  /** Returns the lowest rank of the {@link #slice} that holds a rank. */
  public int sliceOf(int rank, boolean[] kept) {
    int[] point = coordinates(rank);
    Arrays.setAll(point, axis -> kept[axis] ? 0 : point[axis]);
    return rank(point);
  }

  private boolean isOutside(int axis, long coordinate) {
    return !periods[axis] && (coordinate < 0 || coordinate >= dims[axis]);
  }

  private static void checkAxes(String what, int given, int axes) {
    if (given < axes) {
      throw new Fault(
          ErrorClass.ARG,
          "the array of %s has %s entries for %s axes".formatted(what, given, axes));
    }
  }
}
