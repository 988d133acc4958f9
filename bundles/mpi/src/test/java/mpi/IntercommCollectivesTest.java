package mpi;

import static mpi.MPI.*;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.weft.mpi.Ranks;
import java.nio.IntBuffer;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The collectives between the first two ranks and the three after them. */
class IntercommCollectivesTest {
  private static Intercomm join() {
    boolean first = COMM_WORLD.getRank() < 2;
    Intercomm both =
        COMM_WORLD.createIntercomm(COMM_WORLD.split(first ? 0 : 1, 0), 0, first ? 2 : 0, 0);
    both.setErrhandler(ERRORS_RETURN);
    return both;
  }

  /** Returns the world's numbers for the ranks of the other group. */
  private static IntStream others() {
    return COMM_WORLD.getRank() < 2 ? IntStream.range(2, 5) : IntStream.range(0, 2);
  }

  @Test
  void eachGroupGetsWhatTheOtherGives() throws Exception {
    Ranks.run(
        5,
        _ -> {
          Intercomm both = join();
          int me = COMM_WORLD.getRank();
          int remote = both.getRemoteSize();
          int[] ones = {1, 1, 1};
          int[] backwards = IntStream.range(0, remote).map(i -> remote - 1 - i).toArray();
          int[] reversed = Arrays.stream(backwards).map(i -> others().toArray()[i]).toArray();
          int[] got = new int[remote];
          both.barrier();
          both.allGather(new int[] {me}, 1, INT, got, 1, INT);
          assertArrayEquals(others().toArray(), got);
          both.allGatherv(new int[] {me}, 1, INT, got, ones, backwards, INT);
          assertArrayEquals(reversed, got);

          int[] addressed = others().map(to -> 10 * me + to).toArray();
          both.allToAll(addressed, 1, INT, got, 1, INT);
          assertArrayEquals(others().map(from -> 10 * from + me).toArray(), got);
          both.allToAllv(addressed, ones, new int[] {0, 1, 2}, INT, got, ones, backwards, INT);
          assertArrayEquals(Arrays.stream(reversed).map(from -> 10 * from + me).toArray(), got);

          IntBuffer sum = newIntBuffer(1);
          both.iAllReduce(newIntBuffer(1).put(0, me), sum, 1, INT, SUM).waitFor();
          assertEquals(others().sum(), sum.get(0));

          int[] share = new int[6 / both.getSize()];
          both.reduceScatterBlock(
              IntStream.range(0, 6).map(i -> i * me).toArray(), share, share.length, INT, SUM);
          assertArrayEquals(
              IntStream.range(0, share.length)
                  .map(i -> (both.getRank() * share.length + i) * others().sum())
                  .toArray(),
              share);
          CollectiveCallsTest.assertFault(
              ERR_ARG, "in place", () -> both.allReduce(share, 1, INT, SUM));
        });
  }

  @Test
  void aRootServesTheOtherGroup() throws Exception {
    Ranks.run(
        5,
        _ -> {
          Intercomm both = join();
          int me = COMM_WORLD.getRank();
          int root = me >= 2 ? 1 : me == 1 ? ROOT : PROC_NULL;
          int[] one = {me};
          int[] three = new int[3];
          both.gather(one, 1, INT, three, 1, INT, root);
          assertArrayEquals(me == 1 ? new int[] {2, 3, 4} : new int[3], three);
          both.gatherv(one, 1, INT, three, new int[] {1, 1, 1}, new int[] {2, 0, 1}, INT, root);
          assertArrayEquals(me == 1 ? new int[] {3, 4, 2} : new int[3], three);
          both.reduce(one, three, 1, INT, PROD, root);
          assertEquals(me == 1 ? 24 : 0, three[0]);

          both.bcast(one, 1, INT, root);
          assertEquals(me == 0 ? 0 : 1, one[0]);
          both.scatter(new int[] {20, 30, 40}, 1, INT, one, 1, INT, root);
          assertEquals(me < 2 ? me : 10 * me, one[0]);
          both.scatterv(
              new int[] {4, 3, 2},
              new int[] {1, 1, 1},
              new int[] {2, 1, 0},
              INT,
              one,
              1,
              INT,
              root);
          assertEquals(me, one[0]);
        });
  }
}
