package mpi;

import static mpi.Expect.contents;
import static mpi.Expect.fails;
import static mpi.Expect.ints;
import static mpi.Expect.meet;
import static mpi.Expect.until;
import static mpi.MPI.ANY_SOURCE;
import static mpi.MPI.ANY_TAG;
import static mpi.MPI.COMM_WORLD;
import static mpi.MPI.DOUBLE;
import static mpi.MPI.INT;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.mpi.Ranks;
import java.nio.IntBuffer;
import java.util.List;
import org.junit.jupiter.api.Test;

class MatchingTest {
  @Test
  void eachSendersMessagesMatchInOrderWhateverTheirLengths() throws Exception {
    Ranks.run(
        3,
        rank -> {
          int messages = 60;
          if (rank > 0) {
            Request[] sends = new Request[messages];
            for (int i = 0; i < messages; i++) {
              int[] data = new int[i % 7 == 0 ? 50_000 : 1];
              data[0] = i;
              sends[i] = COMM_WORLD.Isend(data, 0, data.length, INT, 0, i % 3);
            }
            Request.waitAll(sends);
            return;
          }
          int[] next = new int[3];
          int[] got = new int[50_000];
          for (int i = 0; i < 2 * messages; i++) {
            Status status = COMM_WORLD.recv(got, got.length, INT, ANY_SOURCE, ANY_TAG);
            assertEquals(next[status.getSource()]++, got[0]);
            assertEquals(got[0] % 3, status.getTag());
            assertEquals(got[0] % 7 == 0 ? 50_000 : 1, status.getCount(INT));
          }
        });
  }

  @Test
  void aTagPicksALaterMessageAndReceivesMatchInTheOrderOfPosting() throws Exception {
    Ranks.run(
        2,
        rank -> {
          int[] got = new int[4];
          Request[] early =
              rank == 0
                  ? new Request[0]
                  : new Request[] {
                    COMM_WORLD.Irecv(got, 0, 1, INT, ANY_SOURCE, 5),
                    COMM_WORLD.Irecv(got, 1, 1, INT, 0, 5)
                  };
          meet();
          if (rank == 0) {
            int[] tags = {1, 5, Integer.MAX_VALUE, 5};
            for (int i = 0; i < tags.length; i++) {
              COMM_WORLD.send(new int[] {10 + i}, 1, INT, 1, tags[i]);
            }
          } else {
            COMM_WORLD.Recv(got, 2, 1, INT, 0, Integer.MAX_VALUE);
            COMM_WORLD.Recv(got, 3, 1, INT, 0, ANY_TAG);
            Request.waitAll(early);
            assertArrayEquals(new int[] {11, 13, 12, 10}, got);
          }
        });
  }

  @Test
  void aWaitingReceiveTakesOnlyTheNextMessageThatFitsIt() throws Exception {
    Ranks.run(
        2,
        rank -> {
          int[] got = new int[2];
          for (int round = 0; round < 300; round++) {
            if (rank == 0) {
              COMM_WORLD.recv(got, 0, INT, 1, 0);
              COMM_WORLD.send(new int[] {round, 1}, round % 3 == 2 ? 2 : 1, INT, 1, round % 3);
              COMM_WORLD.send(new int[] {-round}, 1, INT, 1, 0);
              continue;
            }
            COMM_WORLD.send(got, 0, INT, 0, 0);
            if (round % 3 == 2) {
              fails(MPI.ERR_TRUNCATE, () -> COMM_WORLD.recv(got, 1, INT, 0, 2));
            }
            assertEquals(1, COMM_WORLD.recv(got, 2, INT, 0, 0).getCount(INT));
            assertEquals(round % 3 == 0 ? round : -round, got[0]);
            if (round % 3 < 2) {
              COMM_WORLD.recv(got, 2, INT, 0, round % 3);
              assertEquals(round % 3 == 0 ? -round : round, got[0]);
            }
          }
        });
  }

  @Test
  void aProbeDescribesAMessageAndLeavesIt() throws Exception {
    Ranks.run(
        2,
        rank -> {
          for (int length : new int[] {5, 50_000}) {
            assertNull(COMM_WORLD.Iprobe(ANY_SOURCE, 8));
            meet();
            if (rank == 0) {
              COMM_WORLD.send(new double[length], length, DOUBLE, 1, 8);
              continue;
            }
            for (Status status :
                List.of(
                    until(() -> COMM_WORLD.iProbe(0, 8)),
                    COMM_WORLD.probe(ANY_SOURCE, ANY_TAG),
                    COMM_WORLD.Probe(0, 8),
                    COMM_WORLD.Iprobe(0, ANY_TAG),
                    COMM_WORLD.recv(new double[length], length, DOUBLE, 0, 8))) {
              assertEquals(
                  List.of(0, 8, length),
                  List.of(status.getSource(), status.getTag(), status.getCount(DOUBLE)));
            }
          }
        });
  }

  @Test
  void aMatchedProbeKeepsItsMessageFromOtherReceives() throws Exception {
    Ranks.run(
        2,
        rank -> {
          Message first = new Message();
          Message second = new Message();
          assertTrue(first.isNull());
          assertNull(first.imProbe(ANY_SOURCE, 2, COMM_WORLD));
          meet();
          if (rank == 0) {
            Request offered = COMM_WORLD.isSend(ints(1), 1, INT, 1, 2);
            COMM_WORLD.send(new int[] {2}, 1, INT, 1, 2);
            COMM_WORLD.send(new int[] {3}, 1, INT, 1, 2);
            offered.waitFor();
            return;
          }
          assertEquals(1, first.mProbe(0, 2, COMM_WORLD).getCount(INT));
          assertEquals(2, until(() -> second.imProbe(ANY_SOURCE, ANY_TAG, COMM_WORLD)).getTag());
          assertFalse(first.isNull() || first.isNoProc());
          IntBuffer got = ints(0, 0, 0);
          COMM_WORLD.recv(MPI.slice(got, 2), 1, INT, 0, 2);
          assertEquals(0, second.imRecv(MPI.slice(got, 1), 1, INT).waitStatus().getSource());
          assertEquals(2, first.mRecv(got, 1, INT).getTag());
          assertArrayEquals(new int[] {1, 2, 3}, contents(got));
          assertTrue(first.isNull() && second.isNull());
          fails(MPI.ERR_REQUEST, () -> first.mRecv(got, 1, INT));
        });
  }
}
