package mpi;

import static mpi.MPI.*;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.mpi.Ranks;
import io.weft.mpi.p2p.RankPeer;
import java.nio.IntBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** Programs for the tests of other modules, whose own classes the ranks cannot load. */
public final class Workout {
  /** Nothing, one item, more than goes unasked within a site, and more than any ring holds. */
  private static final int[] COUNTS = {0, 1, 40_000, 300_000};

  private Workout() {}

  /** Makes every kind of send and receive between all pairs of ranks. */
  public static void pointToPoint(Ranks ranks) throws Exception {
    ranks.run(
        rank -> {
          int size = COMM_WORLD.getSize();
          for (int distance = 1; distance < size; distance++) {
            int to = (rank + distance) % size;
            int from = (rank + size - distance) % size;
            sendModes(rank, to, from);
            matching(rank, to, from);
            persistenceAndCancel(rank, to, from);
            COMM_WORLD.barrier();
          }
        });
  }

  private static int[] data(int rank, int count) {
    int[] data = new int[count];
    for (int i = 0; i < count; i++) {
      data[i] = i * 31 + rank;
    }
    return data;
  }

  private static void sendModes(int rank, int to, int from) {
    for (int count : COUNTS) {
      int[] got = new int[count];
      Status status =
          COMM_WORLD.sendRecv(data(rank, count), count, INT, to, 1, got, count, INT, from, 1);
      assertEquals(count, status.getCount(INT));
      assertEquals(-1, Arrays.mismatch(data(from, count), got));
    }
    attachBuffer(new byte[1024]);
    IntBuffer got = newIntBuffer(3);
    Request[] receives =
        IntStream.range(0, 3)
            .mapToObj(i -> COMM_WORLD.iRecv(slice(got, i), 1, INT, from, i))
            .toArray(Request[]::new);
    COMM_WORLD.barrier();
    COMM_WORLD.sSend(new int[] {rank}, 1, INT, to, 0);
    COMM_WORLD.bSend(new int[] {rank + 31}, 1, INT, to, 1);
    COMM_WORLD.rSend(new int[] {rank + 62}, 1, INT, to, 2);
    Request.waitAll(receives);
    detachBuffer();
    assertEquals(IntBuffer.wrap(data(from, 3)), got);
  }

  /** Long and short messages that have come unexpected are matched in the order of their sends. */
  private static void matching(int rank, int to, int from) {
    int[] counts = {40_000, 2, 40_001, 1};
    IntBuffer sent = newIntBuffer(40_001).put(0, data(rank, 40_001));
    Request[] sends =
        IntStream.range(0, counts.length)
            .mapToObj(tag -> COMM_WORLD.iSend(sent, counts[tag], INT, to, tag))
            .toArray(Request[]::new);
    assertEquals(1, COMM_WORLD.probe(from, 3).getCount(INT));
    for (int tag = 0; tag < counts.length; tag++) {
      int[] got = new int[counts[tag]];
      Status status;
      if (tag % 2 == 0) {
        status = COMM_WORLD.recv(got, got.length, INT, ANY_SOURCE, ANY_TAG);
      } else {
        Message message = new Message();
        message.mProbe(ANY_SOURCE, ANY_TAG, COMM_WORLD);
        status = message.mRecv(got, got.length, INT);
      }
      assertEquals(List.of(from, tag), List.of(status.getSource(), status.getTag()));
      assertEquals(-1, Arrays.mismatch(data(from, got.length), got));
    }
    Request.waitAll(sends);
  }

  private static void persistenceAndCancel(int rank, int to, int from) {
    Datatype spaced = Datatype.createVector(2, 1, 2, INT);
    spaced.commit();
    IntBuffer sent = newIntBuffer(3);
    IntBuffer got = newIntBuffer(2);
    Prequest[] both = {
      COMM_WORLD.recvInit(got, 2, INT, from, 5), COMM_WORLD.sendInit(sent, 1, spaced, to, 5)
    };
    for (int round = 0; round < 3; round++) {
      sent.put(0, rank).put(2, round);
      Prequest.startAll(both);
      Request.waitAll(both);
      assertEquals(IntBuffer.wrap(new int[] {from, round}), got);
    }
    Request unwanted = COMM_WORLD.isSend(sent, 1, INT, to, 6);
    unwanted.cancel();
    assertTrue(unwanted.waitStatus().isCancelled());
  }

  /** Makes every collective call, blocking and not, and the common ones on long data. */
  public static void collectives(Ranks ranks) throws Exception {
    ranks.run(
        rank -> {
          new CollectiveChecks(COMM_WORLD, 1, 3, CollectiveChecks.Items.INTS, true).run();
          new CollectiveChecks(COMM_WORLD, 0, 2, CollectiveChecks.Items.SPACED_PAIRS, false).run();
          int size = COMM_WORLD.getSize();
          int[] data = data(rank, 150_000);
          COMM_WORLD.allReduce(data, data.length, INT, MAX);
          assertEquals(-1, Arrays.mismatch(data(size - 1, data.length), data));
          data = data(rank, data.length);
          COMM_WORLD.bcast(data, data.length, INT, 1);
          assertEquals(-1, Arrays.mismatch(data(1, data.length), data));
        });
  }

  /** Writes into the next rank's window, and reads that back. */
  public static void window(Ranks ranks) throws Exception {
    ranks.run(
        rank -> {
          int next = (rank + 1) % COMM_WORLD.getSize();
          IntBuffer sent = newIntBuffer(100).put(0, data(rank, 100));
          IntBuffer got = newIntBuffer(100);
          Win win = new Win(newIntBuffer(100), 100, 1, INFO_NULL, COMM_WORLD);
          win.lock(LOCK_EXCLUSIVE, next, 0);
          win.put(sent, 100, INT, next, 0, 100, INT);
          win.flush(next);
          win.get(got, 100, INT, next, 0, 100, INT);
          win.unlock(next);
          win.free();
          assertEquals(sent, got);
        });
  }

  /** Checks the stacks that have carried each rank's messages, within its site and beyond. */
  public static void assertStacks(Ranks ranks, String within, String beyond) throws Exception {
    ranks.run(
        rank -> {
          List<RankPeer> peers = COMM_WORLD.context().local();
          RankPeer self = peers.get(rank);
          for (RankPeer peer : peers) {
            if (!peer.equals(self)) {
              assertEquals(
                  peer.location().site().equals(self.location().site()) ? within : beyond,
                  peer.assembly());
            }
          }
        });
  }

  /** Broadcasts among the lowest ranks, and checks that no algorithm is left for one among all. */
  public static void broadcastOnlyAmong(Ranks ranks, int lowest) throws Exception {
    ranks.run(
        rank -> {
          Intracomm some = COMM_WORLD.split(rank < lowest ? 0 : UNDEFINED, 0);
          int[] data = data(rank, 1000);
          if (!some.isNull()) {
            some.bcast(data, data.length, INT, 2);
            assertArrayEquals(data(2, data.length), data);
          }
          CollectiveCallsTest.assertFault(
              ERR_ARG, "turned off", () -> COMM_WORLD.bcast(data, data.length, INT, 2));
          COMM_WORLD.allReduce(data, 1, INT, MAX);
          assertEquals(COMM_WORLD.getSize() - 1, data[0]);
        });
  }
}
