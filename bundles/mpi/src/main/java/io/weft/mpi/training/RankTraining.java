package io.weft.mpi.training;

import java.nio.ByteBuffer;
import mpi.Comm;
import mpi.MPI;
import mpi.Request;

/** The calls whose classes the AOT cache of ranks holds. It runs as two ranks. */
public final class RankTraining {
  private static final int LARGE_ITEMS = 1 << 16;

  private RankTraining() {}

  /** Runs one rank. */
  public static void main(String[] args) {
    MPI.Init(args);
    Comm world = MPI.COMM_WORLD;
    int peer = 1 - world.getRank();
    ByteBuffer bytes = MPI.newByteBuffer(Long.BYTES);
    double[] terms = new double[LARGE_ITEMS];
    double[] sums = new double[LARGE_ITEMS];
    world.send(bytes, Long.BYTES, MPI.BYTE, peer, 0);
    world.recv(bytes, Long.BYTES, MPI.BYTE, peer, 0);
    world.send(terms, 1, MPI.DOUBLE, peer, 0);
    world.recv(sums, 1, MPI.DOUBLE, peer, 0);
    for (int count : new int[] {1, LARGE_ITEMS}) {
      Request.waitAll(
          new Request[] {
            world.iRecv(sums, count, MPI.DOUBLE, peer, 0),
            world.iSend(terms, count, MPI.DOUBLE, peer, 0)
          });
      world.barrier();
      world.bcast(terms, count, MPI.DOUBLE, 0);
      world.reduce(terms, sums, count, MPI.DOUBLE, MPI.SUM, 0);
      world.allReduce(terms, sums, count, MPI.DOUBLE, MPI.SUM);
    }
    MPI.Finalize();
  }
}
