package mpi;

import static mpi.MPI.COMM_WORLD;
import static mpi.MPI.INT;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.weft.mpi.Ranks;
import org.junit.jupiter.api.Test;

class SendModesTest {
  @Test
  void aRingPassesAMessageRound() throws Exception {
    Ranks.run(
        3,
        rank -> {
          int[] got = new int[1];
          COMM_WORLD.sendRecv(
              new int[] {rank}, 1, INT, (rank + 1) % 3, 1, got, 1, INT, MPI.ANY_SOURCE, 1);
          assertEquals((rank + 2) % 3, got[0]);
          Intracomm reversed = COMM_WORLD.split(0, -rank);
          assertEquals(2 - rank, reversed.getRank());
          reversed.free();
        });
  }
}
