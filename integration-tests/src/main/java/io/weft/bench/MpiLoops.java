package io.weft.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.util.Arrays;
import java.util.List;
import mpi.MPI;
import mpi.Request;

/**
 * The loops of {@code mpi-loops.c}. All but the halo exchange use the calls of mpiJava 1.2, so that
 * MPJ Express can run them too. Rank 0 prints a work's name and the microseconds of one step.
 *
 * <pre>
 * once|turns WARM-UP-SECONDS SECONDS WORK...
 * </pre>
 *
 * With {@code once} it times each work on arrays. With {@code turns} it prints a line when it is
 * warm, and then times one work for each number in its input: first come the works on direct
 * buffers, and then those on arrays. It sleeps between turns. Ranks often wake on the same core, so
 * each turn first runs untimed for as long, while the kernel moves them apart.
 */
public final class MpiLoops {
  private static final int MEBIBYTE = 1 << 20;
  private static final int FACES = 6;
  private static final int FACE_DOUBLES = 128;

  /** Each work makes the JVM compile again what the others share with it, so they take turns. */
  private static final double WARM_UP_TURN_SECONDS = 0.01;

  private final int rank = MPI.COMM_WORLD.Rank();
  private final int size = MPI.COMM_WORLD.Size();
  private final Object bytes;
  private final Object terms;
  private final Object sums;
  private final Object[] faces = new Object[FACES];
  private final Object[] ghosts = new Object[FACES];

  private MpiLoops(boolean direct) {
    bytes = direct ? allocate(MEBIBYTE).put(0, new byte[MEBIBYTE]) : new byte[MEBIBYTE];
    terms = ones(direct, MEBIBYTE / Double.BYTES);
    sums = ones(direct, MEBIBYTE / Double.BYTES);
    Arrays.setAll(faces, _ -> ones(direct, FACE_DOUBLES));
    Arrays.setAll(ghosts, _ -> ones(direct, FACE_DOUBLES));
  }

  private static ByteBuffer allocate(int bytes) {
    return ByteBuffer.allocateDirect(bytes + 64).alignedSlice(64).order(ByteOrder.nativeOrder());
  }

  private static Object ones(boolean direct, int count) {
    double[] ones = new double[count];
    Arrays.fill(ones, 1);
    return direct ? allocate(count * Double.BYTES).asDoubleBuffer().put(0, ones) : ones;
  }

  /** Returns an element, and clears it. */
  private static double take(Object doubles, int index) {
    DoubleBuffer view =
        doubles instanceof DoubleBuffer direct ? direct : DoubleBuffer.wrap((double[]) doubles);
    double value = view.get(index);
    view.put(index, 0);
    return value;
  }

  /** Runs one rank. */
  public static void main(String[] launcherArgs) throws IOException {
    String[] args = MPI.Init(launcherArgs);
    boolean turns = args[0].equals("turns");
    List<MpiLoops> kinds =
        turns ? List.of(new MpiLoops(true), new MpiLoops(false)) : List.of(new MpiLoops(false));
    String[] works = Arrays.copyOfRange(args, 3, args.length);
    double seconds = Double.parseDouble(args[2]);
    long warm = System.nanoTime() + (long) (Double.parseDouble(args[1]) * 1e9);
    while (asRankZeroSays(System.nanoTime() - warm < 0)) {
      for (int turn = 0; turn < kinds.size() * works.length; turn++) {
        kinds.get(turn / works.length).time(works[turn % works.length], WARM_UP_TURN_SECONDS);
      }
    }
    if (turns) {
      BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
      print("ready");
      for (int turn; (turn = nextTurn(input)) >= 0; ) {
        MpiLoops loops = kinds.get(turn / works.length);
        loops.time(works[turn % works.length], seconds);
        print(loops.time(works[turn % works.length], seconds));
      }
    } else {
      for (String work : works) {
        print(kinds.getFirst().time(work, seconds));
      }
    }
    MPI.Finalize();
  }

  private static void print(String line) {
    if (MPI.COMM_WORLD.Rank() == 0) {
      System.out.println(line);
    }
  }

  /** Returns -1 at the end of the input. */
  private static int nextTurn(BufferedReader input) throws IOException {
    String line = MPI.COMM_WORLD.Rank() == 0 ? input.readLine() : null;
    return asRankZeroSays(line == null ? -1 : Integer.parseInt(line));
  }

  private static boolean asRankZeroSays(boolean answer) {
    return asRankZeroSays(answer ? 1 : 0) == 1;
  }

  private static int asRankZeroSays(int answer) {
    int[] value = {answer};
    MPI.COMM_WORLD.Bcast(value, 0, 1, MPI.INT, 0);
    return value[0];
  }

  private String time(String work, double seconds) {
    int steps = work.endsWith("-1m") ? 32 : 1000;
    long nanos = 0;
    long done = 0;
    do {
      MPI.COMM_WORLD.Barrier();
      long start = System.nanoTime();
      switch (work) {
        case "pingpong-8" -> pingPong(steps / 2);
        case "stream-1m" -> stream(steps);
        case "allreduce-8" -> allreduce(steps, 1);
        case "allreduce-1m" -> allreduce(steps, MEBIBYTE / Double.BYTES);
        case "halo-8" -> halo(steps, 1);
        case "halo-1k" -> halo(steps, FACE_DOUBLES);
        default -> throw new IllegalArgumentException("no work is called " + work);
      }
      nanos += System.nanoTime() - start;
      done += steps;
    } while (asRankZeroSays(nanos < seconds * 1e9));
    return work + " " + nanos / 1e3 / done;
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

  /** The six neighbours of a rank in a grid of three dimensions are all its partner. */
  private void halo(int steps, int count) {
    Request[] requests = new Request[2 * FACES];
    take(ghosts[FACES - 1], count - 1);
    for (int i = 0; i < steps; i++) {
      exchangeFaces(requests, count);
    }
    if (take(ghosts[FACES - 1], count - 1) != 1) {
      throw new IllegalStateException("the last face did not arrive");
    }
  }

  private void exchangeFaces(Request[] requests, int count) {
    for (int face = 0; face < FACES; face++) {
      requests[face] = MPI.COMM_WORLD.iRecv(ghosts[face], count, MPI.DOUBLE, rank ^ 1, face);
    }
    for (int face = 0; face < FACES; face++) {
      requests[FACES + face] = MPI.COMM_WORLD.iSend(faces[face], count, MPI.DOUBLE, rank ^ 1, face);
    }
    Request.waitAll(requests);
  }

  private void allreduce(int steps, int count) {
    for (int i = 0; i < steps; i++) {
      MPI.COMM_WORLD.Allreduce(terms, 0, sums, 0, count, MPI.DOUBLE, MPI.SUM);
    }
    double last = take(sums, count - 1);
    if (last != size) {
      throw new IllegalStateException("the sum is " + last + " among " + size + " ranks");
    }
  }
}
