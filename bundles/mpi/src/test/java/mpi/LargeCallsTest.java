package mpi;

import static mpi.Expect.fails;
import static mpi.Expect.meet;
import static mpi.MPI.COMM_WORLD;
import static mpi.MPI.INT;
import static mpi.MPI.SUM;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.sun.management.ThreadMXBean;
import io.weft.mpi.Ranks;
import io.weft.mpi.p2p.Transfer;
import io.weft.mpi.progress.ProgressTask;
import java.lang.management.ManagementFactory;
import java.nio.IntBuffer;
import java.util.Arrays;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Calls that work in pieces, and many calls at once. */
class LargeCallsTest {
  /** Two whole pieces of a reduction, and a short one. */
  private static final int LONG = (2 << 20) + 5;

  private static int[] ints(int length, IntUnaryOperator element) {
    int[] ints = new int[length];
    Arrays.setAll(ints, element);
    return ints;
  }

  /** So many numbers, and a gap that is as long. */
  private static Datatype spaced(int run) {
    Datatype type =
        Datatype.createResized(Datatype.createContiguous(run, INT), 0, 2 * run * Integer.BYTES);
    type.commit();
    return type;
  }

  private static Datatype everyNth(int count, int stride) {
    Datatype type = Datatype.createVector(count, 1, stride, INT);
    type.commit();
    return type;
  }

  @Test
  void aLongReductionCombinesEveryPiece() throws Exception {
    Ranks.run(
        2,
        rank -> {
          int[] sums = ints(LONG, i -> 2 * i + 1);
          int[] own = ints(LONG, i -> i + rank);
          int[] data = own.clone();
          COMM_WORLD.allReduce(data, LONG, INT, SUM);
          assertArrayEquals(sums, data);

          data = new int[LONG];
          COMM_WORLD
              .iReduce(
                  IntBuffer.wrap(own), rank == 1 ? IntBuffer.wrap(data) : null, LONG, INT, SUM, 1)
              .waitFor();
          assertArrayEquals(rank == 1 ? sums : new int[LONG], data);

          data = Arrays.copyOf(own, LONG + 3);
          COMM_WORLD.Allreduce(data, 0, data, 3, LONG, INT, SUM);
          assertArrayEquals(sums, Arrays.copyOfRange(data, 3, LONG + 3));

          fails(MPI.ERR_BUFFER, () -> COMM_WORLD.allReduce(own, LONG + 1, INT, SUM));
          assertEquals(1 + rank, own[1]);
        });
  }

  @Test
  void aLongReductionLeavesTheGapsOfItsItems() throws Exception {
    Ranks.run(
        2,
        rank -> {
          int[] data = ints(LONG + 1, i -> i + rank);
          COMM_WORLD.allReduce(data, data.length / 2, spaced(1), SUM);
          assertArrayEquals(ints(LONG + 1, i -> i % 2 == 0 ? 2 * i + 1 : i + rank), data);
        });
  }

  @Test
  void aStridedMessageOfAnyLengthArrivesInOtherStrides() throws Exception {
    Ranks.run(
        2,
        rank -> {
          for (int count : new int[] {5, 20_000, 300_001}) {
            for (int partner : new int[] {1 - rank, rank}) {
              int[] sent = ints(2 * count, i -> i + rank);
              int[] got = new int[3 * count];
              COMM_WORLD.sendRecv(
                  sent, 1, everyNth(count, 2), partner, 0, got, 1, everyNth(count, 3), partner, 0);
              assertArrayEquals(ints(3 * count, i -> i % 3 == 0 ? i / 3 * 2 + partner : 0), got);
            }
          }
        });
  }

  @Test
  void aLongStridedCollectiveMakesNoPackedCopy() throws Exception {
    int run = 1000;
    int count = 600;
    Ranks.run(
        2,
        rank -> {
          int[] sent = ints(4 * count * run, i -> 2 * i + rank);
          int[] got = new int[4 * count * run];
          Datatype type = spaced(run);
          ThreadMXBean threads = ManagementFactory.getPlatformMXBean(ThreadMXBean.class);
          COMM_WORLD.allToAll(sent, 1, type, got, 1, type);
          Arrays.fill(got, -1);

          long before = threads.getCurrentThreadAllocatedBytes();
          COMM_WORLD.allToAll(sent, count, type, got, count, type);
          long allocated = threads.getCurrentThreadAllocatedBytes() - before;

          assertTrue(allocated < 2L * count * run * Integer.BYTES, allocated + " bytes");
          int half = got.length / 2;
          IntUnaryOperator item = i -> 2 * (rank * half + i % half) + i / half;
          assertArrayEquals(ints(got.length, i -> i / run % 2 == 0 ? item.applyAsInt(i) : -1), got);
        });
  }

  @Test
  void longStridedBlocksAreForwardedFromTheReceiveBuffer() throws Exception {
    int run = 1000;
    int count = 400;
    int block = 2 * count * run;
    Ranks.run(
        3,
        rank -> {
          int[] data = ints(3 * block, i -> i + rank);
          COMM_WORLD.allGather(data, count, spaced(run));
          assertArrayEquals(ints(3 * block, i -> i + (i / run % 2 == 0 ? i / block : rank)), data);
        });
  }

  @Test
  void shortSendsThatFillTheLinkArriveInOrderAndAreCopies() throws Exception {
    Ranks.run(
        2,
        rank -> {
          int[] data = new int[2_000];
          Request[] sends = new Request[rank == 0 ? 2_000 : 0];
          meet();
          for (int i = 0; i < sends.length; i++) {
            Arrays.fill(data, i);
            sends[i] = COMM_WORLD.Isend(data, 0, data.length, INT, 1, 0);
          }
          Request.waitAll(sends);
          for (int i = 0; rank == 1 && i < 2_000; i++) {
            COMM_WORLD.recv(data, data.length, INT, 0, 0);
            assertEquals(2 * i, data[0] + data[data.length - 1]);
          }
        });
  }

  @Test
  void manyOutstandingCollectivesEachGetTheirOwnResult() throws Exception {
    Ranks.run(
        3,
        rank -> {
          int[] sums = ints(300, i -> i + rank);
          Request[] started =
              IntStream.range(0, sums.length)
                  .mapToObj(i -> COMM_WORLD.iAllReduce(MPI.slice(sums, i), 1, INT, SUM))
                  .toArray(Request[]::new);
          started[started.length - 1].waitFor();
          Request.waitAll(started);
          assertArrayEquals(ints(300, i -> 3 * i + 3), sums);
        });
  }

  @Test
  void aSuspendedTaskIsNotAdvancedByOtherMessages() throws Exception {
    Ranks.run(1, _ -> countAdvances());
  }

  private static void countAdvances() {
    Transfer receive = COMM_WORLD.context().user().receiveWhole(0, 7);
    int[] calls = {0};
    Request request =
        new Request(
            COMM_WORLD,
            new ProgressTask() {
              @Override
              public boolean advance() {
                calls[0]++;
                return receive.advance();
              }

              @Override
              public boolean suspend(Runnable resume) {
                return receive.suspend(resume);
              }
            });
    COMM_WORLD.sendRecvReplace(new int[1], 1, INT, 0, 8, 0, 8);
    assertFalse(request.test());
    COMM_WORLD.send(new int[1], 1, INT, 0, 7);
    request.waitFor();
    assertEquals(2, calls[0]);
  }
}
