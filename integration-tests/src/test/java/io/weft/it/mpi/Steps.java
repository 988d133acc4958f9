package io.weft.it.mpi;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.Node;
import io.weft.support.ProcessNode;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.Stream;
import mpi.Intracomm;
import mpi.MPI;

/** A rank that does what its arguments say, in their order. {@code 1:abort} is for rank 1 alone. */
final class Steps {
  static final int PAYLOAD_BYTES = 2 << 20;
  static final int LINES = 200;

  private static final Intracomm WORLD = MPI.COMM_WORLD;
  private static final BufferedReader INPUT =
      new BufferedReader(new InputStreamReader(System.in, UTF_8));

  private Steps() {}

  public static void main(String[] args) throws Exception {
    String rank = System.getenv("WEFT_RANK");
    for (String step : args) {
      String[] parts = step.split(":", 2);
      if (parts.length == 1 || parts[0].equals(rank)) {
        take(parts[parts.length - 1], rank);
      }
    }
  }

  private static void take(String step, String rank) throws Exception {
    switch (step) {
      case "init" -> MPI.Init(new String[0]);
      case "finalize" -> MPI.Finalize();
      case "barrier" -> WORLD.barrier();
      case "abort" -> WORLD.abort(7);
      case "exit" -> System.exit(3);
      case "sleep" -> Thread.sleep(Duration.ofMinutes(5));
      case "pid" -> System.out.println("pid " + rank + " " + ProcessHandle.current().pid());
      case "child" ->
          System.out.println("pid child " + new ProcessBuilder("sleep", "300").start().pid());
      case "input" -> System.out.println(rank + " read " + INPUT.readLine());
      case "lines" -> lines(rank);
      case "adapter" -> adapter(rank);
      case "size" -> size();
      case "solve" ->
          Class.forName("ConjugateGradient")
              .getMethod("solve", Intracomm.class, int.class)
              .invoke(null, WORLD, Example.SIDE);
      case "sum" -> sum();
      case "unended" -> unended();
      case "bcast" -> broadcast();
      default -> throw new IllegalArgumentException(step);
    }
  }

  /** Writes each line in pieces, and leaves the last without its end. */
  private static void lines(String rank) {
    for (int line = 0; line < LINES; line++) {
      for (int piece = 0; piece < 20; piece++) {
        System.out.print(rank.repeat(line * 5 + 1));
        System.out.flush();
      }
      System.out.print(line + 1 < LINES ? "\n" : "");
    }
    System.err.println("errors of " + rank);
  }

  /** Shows that the process's node works, and how many nodes this rank has in the grid. */
  private static void adapter(String rank) throws IOException {
    Node node = ProcessNode.get();
    long own =
        node.nodes().stream().filter(member -> member.name().contains("-" + rank + ".")).count();
    System.out.println(node.name() + " is one of " + own);
  }

  /** Adds the property {@code term} over all ranks. */
  private static void sum() {
    int[] sum = {Integer.getInteger("term", 1)};
    WORLD.allReduce(sum, 1, MPI.INT, MPI.SUM);
    System.out.println("rank " + WORLD.getRank() + " has " + sum[0]);
  }

  /** Leaves a line without its end, and a process that keeps the output open for a while. */
  private static void unended() throws IOException {
    System.out.print("the result");
    System.out.flush();
    new ProcessBuilder("sleep", "10").inheritIO().start();
  }

  private static void size() throws IOException {
    try (Stream<Path> threads = Files.list(Path.of("/proc/self/task"))) {
      System.out.println(
          "threads " + threads.count() + " heap " + (Runtime.getRuntime().totalMemory() >> 20));
    }
  }

  /** Rank 0 says when all have the payload. */
  private static void broadcast() {
    byte[] expected = new byte[PAYLOAD_BYTES];
    new Random(1).nextBytes(expected);
    byte[] payload = WORLD.getRank() == 0 ? expected : new byte[PAYLOAD_BYTES];
    WORLD.bcast(payload, PAYLOAD_BYTES, MPI.BYTE, 0);
    int[] right = {Arrays.equals(expected, payload) ? 1 : 0};
    WORLD.allReduce(right, 1, MPI.INT, MPI.SUM);
    if (WORLD.getRank() == 0) {
      System.out.println(right[0] + " ranks have the payload");
    }
  }
}
