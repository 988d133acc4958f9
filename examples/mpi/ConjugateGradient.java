import java.util.Arrays;
import java.util.Locale;
import mpi.Intracomm;
import mpi.MPI;

/**
 * Solves Poisson's equation on a square by conjugate gradients, and checks the result against the
 * known solution. Each rank holds a band of rows.
 *
 * <pre>weft mpirun -n 4 ConjugateGradient.java [SIDE]</pre>
 */
public final class ConjugateGradient {
  private static final double RESIDUAL = 1e-12;
  private static final double TOLERANCE = 1e-8;

  private final Intracomm comm;
  private final int side;
  private final int[] rowCounts;
  private final int[] firstRows;
  private final int rows;

  private ConjugateGradient(Intracomm comm, int side) {
    int size = comm.getSize();
    if (side < size) {
      throw new IllegalArgumentException(size + " ranks need a side of at least " + size);
    }
    this.comm = comm;
    this.side = side;
    rowCounts = new int[size];
    firstRows = new int[size];
    Arrays.setAll(firstRows, rank -> rank * side / size);
    Arrays.setAll(rowCounts, rank -> (rank + 1) * side / size - firstRows[rank]);
    rows = rowCounts[comm.getRank()];
  }

  public static void main(String[] args) {
    MPI.Init(args);
    solve(MPI.COMM_WORLD, args.length > 0 ? Integer.parseInt(args[0]) : 48);
    MPI.Finalize();
  }

  /** Prints the answer at rank 0, or aborts the job if it is wrong. */
  public static void solve(Intracomm comm, int side) {
    new ConjugateGradient(comm, side).solve();
  }

  private void solve() {
    double[][] exact = field();
    for (int i = 1; i <= rows; i++) {
      int row = firstRows[comm.getRank()] + i - 1;
      Arrays.setAll(exact[i], column -> StrictMath.sin(row * column + 1));
    }
    double[][] x = field();
    double[][] residual = field();
    double[][] direction = field();
    double[][] product = field();
    multiply(exact, residual);

    double norm = dot(residual, residual);
    double goal = norm * RESIDUAL * RESIDUAL;
    double beta = 0;
    int steps = 0;
    for (; norm > goal && steps < side * side; steps++) {
      combine(direction, residual, beta, direction);
      multiply(direction, product);
      double alpha = norm / dot(direction, product);
      combine(x, x, alpha, direction);
      combine(residual, residual, -alpha, product);
      double previous = norm;
      norm = dot(residual, residual);
      beta = norm / previous;
    }

    combine(product, x, -1, exact);
    double[] error = {0};
    for (int i = 1; i <= rows; i++) {
      for (double difference : product[i]) {
        error[0] = Math.max(error[0], Math.abs(difference));
      }
    }
    comm.allReduce(error, 1, MPI.DOUBLE, MPI.MAX);
    double length = Math.sqrt(dot(x, x));
    if (comm.getRank() == 0) {
      boolean right = error[0] < TOLERANCE;
      System.out.printf(
          Locale.ROOT,
          "%s: %d steps, |x| = %s, largest error %.3e%n",
          right ? "verified" : "WRONG",
          steps,
          length,
          error[0]);
      if (!right) {
        comm.abort(1);
      }
    }
  }

  /** The first and last rows are copies of the neighbours' edges, or zero at the boundary. */
  private double[][] field() {
    return new double[rows + 2][side];
  }

  /** Applies the five-point Laplacian. */
  private void multiply(double[][] in, double[][] out) {
    int rank = comm.getRank();
    int up = rank > 0 ? rank - 1 : MPI.PROC_NULL;
    int down = rank + 1 < comm.getSize() ? rank + 1 : MPI.PROC_NULL;
    comm.sendRecv(in[1], side, MPI.DOUBLE, up, 0, in[rows + 1], side, MPI.DOUBLE, down, 0);
    comm.sendRecv(in[rows], side, MPI.DOUBLE, down, 1, in[0], side, MPI.DOUBLE, up, 1);
    for (int i = 1; i <= rows; i++) {
      for (int j = 0; j < side; j++) {
        double left = j > 0 ? in[i][j - 1] : 0;
        double right = j + 1 < side ? in[i][j + 1] : 0;
        out[i][j] = 4 * in[i][j] - left - right - in[i - 1][j] - in[i + 1][j];
      }
    }
  }

  /** Adds the rows' sums in one order, so that no bit depends on the ranks or where they run. */
  private double dot(double[][] a, double[][] b) {
    double[] mine = new double[rows];
    for (int i = 1; i <= rows; i++) {
      for (int j = 0; j < side; j++) {
        mine[i - 1] += a[i][j] * b[i][j];
      }
    }
    double[] all = new double[side];
    comm.allGatherv(mine, rows, MPI.DOUBLE, all, rowCounts, firstRows, MPI.DOUBLE);
    return Arrays.stream(all).sum();
  }

  /** Sets {@code out} to {@code a + factor * b}. */
  private void combine(double[][] out, double[][] a, double factor, double[][] b) {
    for (int i = 1; i <= rows; i++) {
      for (int j = 0; j < side; j++) {
        out[i][j] = a[i][j] + factor * b[i][j];
      }
    }
  }
}
