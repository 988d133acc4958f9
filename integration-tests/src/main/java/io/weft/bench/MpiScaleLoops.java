package io.weft.bench;

import static mpi.MPI.ANY_SOURCE;
import static mpi.MPI.ANY_TAG;
import static mpi.MPI.COMM_WORLD;
import static mpi.MPI.DOUBLE;
import static mpi.MPI.INT;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.nio.DoubleBuffer;
import java.nio.IntBuffer;
import java.util.Arrays;
import java.util.function.IntConsumer;
import java.util.function.IntUnaryOperator;
import mpi.Comm;
import mpi.Datatype;
import mpi.MPI;
import mpi.Request;

/**
 * Two ranks do each work at N and at 10 N. Rank 0 prints its name and both figures: the
 * milliseconds of many outstanding requests, or the megabytes of heap that one long call allocates.
 *
 * <pre>
 * REQUESTS DOUBLES
 * </pre>
 */
public final class MpiScaleLoops {
  /** Runs at N, of which the first two warm up the JVM and do not decide the median. */
  private static final int RUNS = 5;

  private final int rank = COMM_WORLD.getRank();

  private MpiScaleLoops() {}

  /** Runs one rank. */
  public static void main(String[] args) {
    MPI.Init(args);
    int requests = Integer.parseInt(args[0]);
    int doubles = Integer.parseInt(args[1]);
    MpiScaleLoops loops = new MpiScaleLoops();
    loops.time("sources", requests, loops::twoSources);
    loops.time("wildcards", requests, loops::wildcards);
    loops.time("unexpected", requests, loops::unexpected);
    loops.time("collectives", requests, loops::collectives);
    DoubleBuffer data = MPI.newDoubleBuffer(10 * doubles);
    loops.weigh("in-place", doubles, count -> inPlace(data, count));
    loops.weigh("strided", doubles, count -> loops.strided(data, count));
    MPI.Finalize();
  }

  private void time(String name, int count, IntConsumer work) {
    double[] small = new double[RUNS];
    Arrays.setAll(small, _ -> millis(work, count));
    print(name, Samples.median(small), millis(work, 10 * count));
  }

  private static double millis(IntConsumer work, int count) {
    COMM_WORLD.barrier();
    long start = System.nanoTime();
    work.accept(count);
    COMM_WORLD.barrier();
    return (System.nanoTime() - start) / 1e6;
  }

  private void weigh(String name, int count, IntConsumer work) {
    work.accept(count);
    print(name, megabytes(work, count), megabytes(work, 10 * count));
  }

  /** Returns the most that a rank allocates. */
  private static double megabytes(IntConsumer work, int count) {
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    long before = threads.getCurrentThreadAllocatedBytes();
    work.accept(count);
    double[] allocated = {(threads.getCurrentThreadAllocatedBytes() - before) / 1e6};
    COMM_WORLD.allReduce(allocated, 1, DOUBLE, MPI.MAX);
    return allocated[0];
  }

  private void print(String name, double small, double large) {
    if (rank == 0) {
      System.out.println(name + " " + small + " " + large);
    }
  }

  /** Rank 0 posts half for itself and then half for rank 1, whose messages come first. */
  private void twoSources(int count) {
    int half = count / 2;
    int[] got = new int[rank == 0 ? count : 0];
    Request[] receives = new Request[got.length];
    Arrays.setAll(receives, i -> COMM_WORLD.Irecv(got, i, 1, INT, i < half ? 0 : 1, 0));
    COMM_WORLD.barrier();
    for (int i = half; rank == 1 && i < count; i++) {
      COMM_WORLD.send(new int[] {i}, 1, INT, 0, 0);
    }
    COMM_WORLD.barrier();
    for (int i = 0; rank == 0 && i < half; i++) {
      COMM_WORLD.send(new int[] {i}, 1, INT, 0, 0);
    }
    Request.waitAll(receives);
    check(got, i -> i);
  }

  /** Receives from any source, and from rank 0 with any tag, are matched from the last. */
  private void wildcards(int count) {
    int[] got = new int[rank == 0 ? count : 0];
    Request[] receives = new Request[got.length];
    Arrays.setAll(
        receives,
        i ->
            COMM_WORLD.Irecv(
                got, i, 1, INT, i % 2 == 0 ? 0 : ANY_SOURCE, i % 2 == 0 ? ANY_TAG : i));
    COMM_WORLD.barrier();
    for (int i = count - 1; rank == 1 && i >= 0; i -= 2) {
      COMM_WORLD.send(new int[] {i}, 1, INT, 0, i);
    }
    COMM_WORLD.barrier();
    for (int i = 0; rank == 0 && i < count; i += 2) {
      COMM_WORLD.send(new int[] {i}, 1, INT, 0, i);
    }
    Request.waitAll(receives);
    check(got, i -> i);
  }

  /** Messages with distinct tags arrive first, and are received from the last. */
  private void unexpected(int count) {
    Request[] sends = new Request[rank == 1 ? count : 0];
    Arrays.setAll(sends, i -> COMM_WORLD.iSend(new int[] {i}, 1, INT, 0, i));
    COMM_WORLD.barrier();
    int[] got = new int[rank == 0 ? count : 0];
    for (int i = got.length - 1; i >= 0; i--) {
      COMM_WORLD.Recv(got, i, 1, INT, i % 2 == 0 ? 1 : ANY_SOURCE, i);
    }
    Request.waitAll(sends);
    check(got, i -> i);
  }

  /** Rank 1 starts none of its sums before rank 0 has started all. */
  private void collectives(int count) {
    int[] sums = new int[count];
    Arrays.setAll(sums, i -> i);
    if (rank == 1) {
      COMM_WORLD.recv(sums, 0, INT, 0, 0);
    }
    Request[] started = new Request[count];
    Arrays.setAll(
        started, i -> COMM_WORLD.iAllReduce(IntBuffer.wrap(sums).slice(i, 1), 1, INT, MPI.SUM));
    if (rank == 0) {
      COMM_WORLD.send(sums, 0, INT, 1, 0);
    }
    Request.waitAll(started);
    check(sums, i -> 2 * i);
  }

  /** A new communicator has no scratch memory from an earlier call. */
  private static void inPlace(DoubleBuffer data, int count) {
    Comm fresh = COMM_WORLD.dup();
    fresh.allReduce(data.put(count - 1, 1), count, DOUBLE, MPI.SUM);
    fresh.free();
    check(new int[] {(int) data.get(count - 1)}, _ -> 2);
  }

  /** Sends every other block of 8 doubles. */
  private void strided(DoubleBuffer data, int count) {
    Datatype blocks = Datatype.createVector(count / 16, 8, 16, DOUBLE);
    blocks.commit();
    data.put(count - 9, rank);
    if (rank == 1) {
      COMM_WORLD.send(data, 1, blocks, 0, 0);
    } else {
      COMM_WORLD.recv(data, 1, blocks, 1, 0);
    }
    check(new int[] {(int) data.get(count - 9)}, _ -> 1);
  }

  private static void check(int[] got, IntUnaryOperator expected) {
    for (int i = 0; i < got.length; i++) {
      if (got[i] != expected.applyAsInt(i)) {
        throw new IllegalStateException("result " + i + " is " + got[i]);
      }
    }
  }
}
