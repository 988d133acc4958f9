package io.weft.bench;

import java.nio.ByteBuffer;
import mpi.MPI;

/**
 * A job of two ranks, as in {@code mpi-start.c}. Given a number, it makes that many round trips
 * straight after {@code MPI.Init}, and rank 0 prints their milliseconds.
 */
public final class MpiStart {
  private MpiStart() {}

  /** Runs one rank. */
  public static void main(String[] args) {
    MPI.Init(args);
    if (args.length > 0) {
      int rank = MPI.COMM_WORLD.getRank();
      int trips = Integer.parseInt(args[0]);
      ByteBuffer bytes = MPI.newByteBuffer(Long.BYTES);
      long start = System.nanoTime();
      for (int i = 0; i < trips; i++) {
        pass(bytes, 1 - rank, rank == 0);
        pass(bytes, 1 - rank, rank == 1);
      }
      if (rank == 0) {
        System.out.println((System.nanoTime() - start) / 1e6);
      }
    }
    MPI.Finalize();
  }

  private static void pass(ByteBuffer bytes, int peer, boolean sending) {
    if (sending) {
      MPI.COMM_WORLD.send(bytes, Long.BYTES, MPI.BYTE, peer, 0);
    } else {
      MPI.COMM_WORLD.recv(bytes, Long.BYTES, MPI.BYTE, peer, 0);
    }
  }
}
