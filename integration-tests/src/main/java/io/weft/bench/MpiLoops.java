package io.weft.bench;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import mpi.MPI;

/**
 * The loops of {@code mpi-loops.c}, in the calls of mpiJava 1.2, so that MPJ Express can run this
 * class too. Rank 0 prints each work's name and the microseconds of one step.
 *
 * <pre>
 * direct|array WARM-UP-SECONDS SECONDS WORK...
 * </pre>
 */
public final class MpiLoops {
  private static final int MEBIBYTE = 1 << 20;

  private final int rank = MPI.COMM_WORLD.Rank();
  private final int size = MPI.COMM_WORLD.Size();
  private final Object bytes;
  private final Object terms;
  private final Object sums;

  private MpiLoops(boolean direct) {
    double[] ones = new double[MEBIBYTE / Double.BYTES];
    Arrays.fill(ones, 1);
    bytes = direct ? allocate().put(new byte[MEBIBYTE]) : new byte[MEBIBYTE];
    terms = direct ? allocate().asDoubleBuffer().put(ones) : ones;
    sums = direct ? allocate() : new double[ones.length];
  }

  private static ByteBuffer allocate() {
    return ByteBuffer.allocateDirect(MEBIBYTE + 64).alignedSlice(64).order(ByteOrder.nativeOrder());
  }

  /** Runs one rank. */
  public static void main(String[] launcherArgs) {
    String[] args = MPI.Init(launcherArgs);
    MpiLoops loops = new MpiLoops(args[0].equals("direct"));
    String[] works = Arrays.copyOfRange(args, 3, args.length);
    // Twice, since each work makes the JVM compile again what the others share with it.
    for (int pass = 0; pass < 2; pass++) {
      for (String work : works) {
        loops.time(work, Double.parseDouble(args[1]) / works.length / 2);
      }
    }
    for (String work : works) {
      double micros = loops.time(work, Double.parseDouble(args[2]));
      if (loops.rank == 0) {
        System.out.println(work + " " + micros);
      }
    }
    MPI.Finalize();
  }

  private double time(String work, double seconds) {
    int steps = work.endsWith("-1m") ? 32 : 1000;
    int[] more = {1};
    long nanos = 0;
    long done = 0;
    while (more[0] == 1) {
      MPI.COMM_WORLD.Barrier();
      long start = System.nanoTime();
      switch (work) {
        case "pingpong-8" -> pingPong(steps / 2);
        case "stream-1m" -> stream(steps);
        case "allreduce-8" -> allreduce(steps, 1);
        case "allreduce-1m" -> allreduce(steps, MEBIBYTE / Double.BYTES);
        default -> throw new IllegalArgumentException("no work is called " + work);
      }
      nanos += System.nanoTime() - start;
      done += steps;
      more[0] = nanos < seconds * 1e9 ? 1 : 0;
      MPI.COMM_WORLD.Bcast(more, 0, 1, MPI.INT, 0);
    }
    return nanos / 1e3 / done;
  }

  /** Every even rank plays with the next. */
  private void pingPong(int trips) {
    for (int i = 0; i < trips; i++) {
      pass(8, rank % 2 == 0);
      pass(8, rank % 2 == 1);
    }
  }

  private void stream(int steps) {
    for (int i = 0; i < steps; i++) {
      pass(MEBIBYTE, rank % 2 == 0);
    }
    pass(1, rank % 2 == 1);
  }

  private void pass(int count, boolean sending) {
    if (sending) {
      MPI.COMM_WORLD.Send(bytes, 0, count, MPI.BYTE, rank ^ 1, 0);
    } else {
      MPI.COMM_WORLD.Recv(bytes, 0, count, MPI.BYTE, rank ^ 1, 0);
    }
  }

  private void allreduce(int steps, int count) {
    for (int i = 0; i < steps; i++) {
      MPI.COMM_WORLD.Allreduce(terms, 0, sums, 0, count, MPI.DOUBLE, MPI.SUM);
    }
    double last =
        sums instanceof ByteBuffer direct
            ? direct.getDouble(Double.BYTES * (count - 1))
            : ((double[]) sums)[count - 1];
    if (last != size) {
      throw new IllegalStateException("the sum is " + last + " among " + size + " ranks");
    }
  }
}
