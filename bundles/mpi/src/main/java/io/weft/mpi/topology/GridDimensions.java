package io.weft.mpi.topology;

import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import java.util.Arrays;
import java.util.stream.IntStream;

/** Chooses the lengths of a grid's axes. */
public final class GridDimensions {
  private GridDimensions() {}

  /**
   * Replaces the zeros in {@code dims}, so that the product of all is {@code points}. The new
   * lengths descend, and the first is as small as it can be, then the second, and so on.
   */
  public static void fill(int points, int[] dims) {
    int rest = points;
    for (int length : Fault.checkArray(dims, "dimensions")) {
      if (points < 1 || length < 0 || (length > 0 && rest % length != 0)) {
        throw impossible(points, dims);
      }
      rest /= Math.max(1, length);
    }
    int[] chosen = new int[(int) Arrays.stream(dims).filter(length -> length == 0).count()];
    if (!choose(chosen, 0, rest, divisors(rest))) {
      throw impossible(points, dims);
    }
    for (int axis = 0, next = 0; axis < dims.length; axis++) {
      if (dims[axis] == 0) {
        dims[axis] = chosen[next++];
      }
    }
  }

  private static boolean choose(int[] chosen, int at, int rest, int[] divisors) {
    if (rest == 1 || at == chosen.length) {
      Arrays.fill(chosen, at, chosen.length, 1);
      return rest == 1;
    }
    for (int length : divisors) {
      if (at > 0 && length > chosen[at - 1]) {
        break;
      }
      if (rest % length == 0 && Math.pow(length, chosen.length - at) >= rest) {
        chosen[at] = length;
        if (choose(chosen, at + 1, rest / length, divisors)) {
          return true;
        }
      }
    }
    return false;
  }

  private static int[] divisors(int number) {
    return IntStream.rangeClosed(1, (int) Math.sqrt(Math.max(0, number)))
        .filter(small -> number % small == 0)
        .flatMap(small -> IntStream.of(small, number / small))
        .distinct()
        .sorted()
        .toArray();
  }

  private static Fault impossible(int points, int[] dims) {
    return new Fault(
        ErrorClass.DIMS,
        "no grid of " + points + " points has the lengths " + Arrays.toString(dims));
  }
}
