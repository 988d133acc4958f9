package mpi;

import static mpi.Expect.contents;
import static mpi.Expect.ints;
import static mpi.MPI.ANY_SOURCE;
import static mpi.MPI.COMM_WORLD;
import static mpi.MPI.INT;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.weft.mpi.Ranks;
import io.weft.mpi.Ranks.Setup;
import java.nio.IntBuffer;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Traffic over the links that join hosts. The other tests use shared memory. */
class LinksTest {
  private static final int[] LENGTHS = {0, 1, 4000, 5000, 300_000};

  @ParameterizedTest
  @ValueSource(strings = {"tcp", "tls/tcp"})
  void messagesAndCollectivesPass(String assembly) throws Exception {
    try (Ranks ranks = new Ranks(Setup.of(3).over(assembly))) {
      ranks.run(
          rank -> {
            traffic(rank);
            assertEquals(assembly, COMM_WORLD.context().local().get((rank + 1) % 3).assembly());
            MPI.Finalize();
          });
    }
  }

  private static int[] pattern(int length, int rank) {
    int[] data = new int[length];
    Arrays.setAll(data, i -> i * 3 + rank);
    return data;
  }

  private static void traffic(int rank) {
    int last = (rank + 2) % 3;
    for (int length : LENGTHS) {
      int[] array = new int[length];
      IntBuffer direct = MPI.newIntBuffer(length);
      Request[] requests = {
        COMM_WORLD.iSend(ints(pattern(length, rank)), length, INT, (rank + 1) % 3, 1),
        COMM_WORLD.Issend(pattern(length, rank), 0, length, INT, (rank + 1) % 3, 2),
        COMM_WORLD.iRecv(direct, length, INT, last, 2)
      };
      assertEquals(length, COMM_WORLD.probe(ANY_SOURCE, 1).getCount(INT));
      COMM_WORLD.recv(array, length, INT, ANY_SOURCE, 1);
      Request.waitAll(requests);
      assertArrayEquals(pattern(length, last), array);
      assertArrayEquals(array, contents(direct));
    }
    for (int length : new int[] {1, 40_000}) {
      int[] data = pattern(length, rank);
      COMM_WORLD.bcast(data, length, INT, 2);
      assertArrayEquals(pattern(length, 2), data);
      IntBuffer greatest = ints(pattern(length, 2 * rank));
      COMM_WORLD.iAllReduce(greatest, length, INT, MPI.MAX).waitFor();
      assertArrayEquals(pattern(length, 4), contents(greatest));
      int[] blocks = new int[3 * length];
      COMM_WORLD.allToAll(pattern(3 * length, rank), length, INT, blocks, length, INT);
      assertArrayEquals(
          IntStream.range(0, 3)
              .flatMap(from -> IntStream.of(pattern(length, from + 3 * length * rank)))
              .toArray(),
          blocks);
      COMM_WORLD.barrier();
    }
  }
}
