package mpi;

import static mpi.MPI.*;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.mpi.Ranks;
import java.nio.IntBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What holds for the collective calls whichever algorithm serves them. */
class CollectiveCallsTest {
  static void assertFault(
      int errorClass, String words, org.junit.jupiter.api.function.Executable call) {
    MPIException thrown = assertThrows(MPIException.class, call);
    assertEquals(errorClass, thrown.getErrorClass(), thrown::toString);
    assertTrue(thrown.toString().contains(words), thrown::toString);
  }

  private static final class FailingAtZero extends UserFunction {
    @Override
    public void call(Object in, Object inOut, int count, Datatype type) {
      if (COMM_WORLD.getRank() == 0) {
        throw new ArithmeticException("no");
      }
    }
  }

  static Intracomm returningErrors() {
    Intracomm comm = COMM_WORLD.dup();
    comm.setErrhandler(ERRORS_RETURN);
    return comm;
  }

  @Test
  void everyCallIsRightWithTheDefaultScores() throws Exception {
    Ranks.run(8, _ -> CollectiveChecks.all(COMM_WORLD));
  }

  @Test
  void longMessagesAreRight() throws Exception {
    Ranks.run(
        8,
        _ -> {
          Intracomm three = COMM_WORLD.split(COMM_WORLD.getRank() < 3 ? 0 : UNDEFINED, 0);
          if (!three.isNull()) {
            new CollectiveChecks(three, 1, 40_001, CollectiveChecks.Items.INTS, true).run();
          }
        });
  }

  @Test
  void manyCallsRunAtOnceAndEndInAnyOrder() throws Exception {
    Ranks.run(
        8,
        _ -> {
          Intracomm comm = COMM_WORLD.dup();
          int size = comm.getSize();
          List<IntBuffer> buffers = new ArrayList<>();
          List<Request> requests = new ArrayList<>();
          for (int i = 0; i < 40; i++) {
            IntBuffer buffer = newIntBuffer(1).put(0, i + comm.getRank());
            buffers.add(buffer);
            requests.add(
                i % 2 == 0
                    ? comm.iAllReduce(buffer, 1, INT, MAX)
                    : comm.iBcast(buffer, 1, INT, i % size));
            if (i == 20) {
              comm.barrier();
            }
          }
          comm.free();
          Collections.shuffle(requests, new Random(COMM_WORLD.getRank()));
          requests.forEach(Request::waitFor);
          for (int i = 0; i < buffers.size(); i++) {
            assertEquals(i + (i % 2 == 0 ? size - 1 : i % size), buffers.get(i).get(0));
          }
        });
  }

  @Test
  void aBarrierEndsOnlyAfterTheLastRankHasComeAndTakesNoUserMessage() throws Exception {
    Ranks.run(
        8,
        _ -> {
          int rank = COMM_WORLD.getRank();
          if (rank > 0) {
            Request barrier = COMM_WORLD.iBarrier();
            assertFalse(barrier.test());
            COMM_WORLD.send(new int[] {rank}, 1, INT, 0, 0);
            barrier.waitFor();
          } else {
            for (int i = 1; i < COMM_WORLD.getSize(); i++) {
              assertEquals(
                  1, COMM_WORLD.recv(new int[1], 1, INT, ANY_SOURCE, ANY_TAG).getCount(INT));
            }
            COMM_WORLD.iBarrier().waitFor();
          }
        });
  }

  @Test
  void theTwoSidesMayDifferInTypeAndInKindOfBuffer() throws Exception {
    Ranks.run(
        8,
        _ -> {
          int rank = COMM_WORLD.getRank();
          int size = COMM_WORLD.getSize();
          Datatype column =
              Datatype.createResized(Datatype.createVector(2, 1, size, INT), 0, Integer.BYTES);
          column.commit();
          IntBuffer matrix = newIntBuffer(2 * size);
          COMM_WORLD.allGather(new int[] {rank, size + rank}, 2, INT, matrix, 1, column);
          assertEquals(IntBuffer.wrap(IntStream.range(0, 2 * size).toArray()), matrix);

          boolean[] flags = {true, rank == 1, false};
          COMM_WORLD.allReduce(flags, 3, BOOLEAN, LOR);
          assertArrayEquals(new boolean[] {true, true, false}, flags);

          IntBuffer news = IntBuffer.wrap(new int[] {rank});
          COMM_WORLD.bcast(
              rank == 2 ? newIntBuffer(1).put(0, 2).asReadOnlyBuffer() : news, 1, INT, 2);
          assertEquals(2, news.get(0));

          int[] best = {rank % 3, rank};
          COMM_WORLD.allReduce(best, 1, INT2, MAXLOC);
          assertArrayEquals(new int[] {2, 2}, best);
        });
  }

  @Test
  void oneArrayMayBeBothBuffers() throws Exception {
    Ranks.run(
        8,
        _ -> {
          int[] data = new int[COMM_WORLD.getSize()];
          Arrays.fill(data, COMM_WORLD.getRank());
          COMM_WORLD.allToAll(data, 1, INT, data, 1, INT);
          COMM_WORLD.allReduce(data, data, data.length, INT, SUM);
          assertArrayEquals(
              IntStream.range(0, data.length).map(i -> i * data.length).toArray(), data);
        });
  }

  @Test
  void reduceLocalCombinesTwoBuffers() throws Exception {
    Ranks.run(
        8,
        _ -> {
          double[] result = {2, 3, 4};
          Comm.reduceLocal(new double[] {5, 6, 7}, result, 2, DOUBLE, PROD);
          assertArrayEquals(new double[] {10, 18, 4}, result);
        });
  }

  @Test
  void badArgumentsAreNamedAndTheCommunicatorStaysUsable() throws Exception {
    Ranks.run(
        8,
        _ -> {
          Intracomm comm = returningErrors();
          int[] one = {1};
          int[] all = new int[comm.getSize()];
          assertFault(ERR_ROOT, "ranks 0 to", () -> comm.bcast(one, 1, INT, all.length));
          assertFault(ERR_ROOT, "ranks 0 to", () -> comm.gather(one, 1, INT, all, 1, INT, ROOT));
          assertFault(ERR_COUNT, "-1", () -> comm.allReduce(one, -1, INT, SUM));
          assertFault(ERR_BUFFER, "that has 4", () -> comm.allGather(all, 1, INT, one, 1, INT));
          assertFault(ERR_ARG, "counts has 1 entries", () -> comm.allGatherv(all, one, all, INT));
          assertFault(ERR_OP, "", () -> comm.allReduce(new double[1], 1, DOUBLE, BAND));
          assertFault(
              ERR_TRUNCATE, "does not fit", () -> comm.allGather(all, 2, INT, all.clone(), 1, INT));
          assertFault(
              ERR_TOPOLOGY, "no topology", () -> comm.neighborAllGather(one, 1, INT, all, 1, INT));
          comm.allReduce(one, 1, INT, SUM);
          assertEquals(all.length, one[0]);
        });
  }

  @Test
  void aFaultAtOneRankLeavesNoOtherWaiting() throws Exception {
    Ranks.run(
        8,
        _ -> {
          Intracomm comm = returningErrors();
          int[] data = new int[2 * comm.getSize()];
          Op failing = new Op(new FailingAtZero(), true);
          if (comm.getRank() == 0) {
            assertFault(ERR_TRUNCATE, "room for 4", () -> comm.gather(data, 1, INT, 0));
            assertThrows(RuntimeException.class, () -> comm.allReduce(data, 1, INT, failing));
          } else {
            comm.gather(data, 2, INT, 0);
            comm.allReduce(data, 1, INT, failing);
          }
          data[0] = 1;
          comm.allReduce(data, 1, INT, SUM);
          assertEquals(comm.getSize(), data[0]);
        });
  }
}
