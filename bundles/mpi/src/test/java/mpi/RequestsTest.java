package mpi;

import static mpi.Expect.contents;
import static mpi.Expect.fails;
import static mpi.Expect.ints;
import static mpi.Expect.meet;
import static mpi.MPI.ANY_SOURCE;
import static mpi.MPI.ANY_TAG;
import static mpi.MPI.COMM_SELF;
import static mpi.MPI.COMM_WORLD;
import static mpi.MPI.INT;
import static mpi.MPI.UNDEFINED;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.mpi.Ranks;
import java.nio.IntBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RequestsTest {
  /** Posts three receives on {@code COMM_SELF}, each with its place as the tag. */
  private static Request[] posted() {
    return IntStream.range(0, 3)
        .mapToObj(tag -> COMM_SELF.iRecv(ints(0), 1, INT, 0, tag))
        .toArray(Request[]::new);
  }

  private static void answer(int... tags) {
    for (int tag : tags) {
      COMM_SELF.send(new int[] {tag}, 1, INT, 0, tag);
    }
  }

  private static int[] tags(Status[] statuses) {
    return Arrays.stream(statuses).mapToInt(Status::getTag).toArray();
  }

  @Test
  void aCompletedRequestIsNullAndThenHasAnEmptyStatus() throws Exception {
    Ranks.run(
        2,
        _ -> {
          Request[] requests = posted();
          assertFalse(requests[0].test());
          assertNull(requests[0].testStatus());
          assertNull(requests[0].Test());
          assertNull(requests[0].getStatus());
          answer(0, 1, 2);
          assertEquals(1, requests[1].getStatus().getTag());
          assertFalse(requests[1].isNull());
          assertEquals(1, requests[1].testStatus().getTag());
          assertEquals(2, requests[2].Test().tag);
          assertTrue(requests[0].test());
          for (Request request : List.of(requests[0], requests[1], MPI.REQUEST_NULL)) {
            assertTrue(request.isNull() && request.Is_null() && request.test());
            Status empty = request.waitStatus();
            assertEquals(
                List.of(ANY_SOURCE, ANY_TAG, 0),
                List.of(empty.getSource(), empty.getTag(), empty.getCount(INT)));
            fails(MPI.ERR_REQUEST, request::cancel);
          }
        });
  }

  @Test
  void anyCompletesOneAndSaysWhenNoneIsActive() throws Exception {
    Ranks.run(
        2,
        _ -> {
          List<Function<Request[], Integer>> calls =
              List.of(
                  Request::waitAny,
                  Request::testAny,
                  all -> Request.waitAnyStatus(all).getIndex(),
                  all -> Request.testAnyStatus(all).getIndex(),
                  all -> Request.Waitany(all).index,
                  // MPJ Express's gives null if none is active.
                  all ->
                      Optional.ofNullable(Request.Testany(all))
                          .map(Status::getIndex)
                          .orElse(UNDEFINED));
          for (Function<Request[], Integer> call : calls) {
            Request[] requests = posted();
            assertEquals(UNDEFINED, Request.testAny(requests));
            assertNull(Request.testAnyStatus(requests));
            assertNull(Request.Testany(requests));
            answer(2);
            assertEquals(2, call.apply(requests));
            answer(0, 1);
            assertEquals(0, call.apply(requests));
            assertFalse(requests[1].isNull());
            assertEquals(1, call.apply(requests));
            assertEquals(UNDEFINED, call.apply(requests));
          }
        });
  }

  @Test
  void someCompletesAllThatAreReady() throws Exception {
    Ranks.run(
        2,
        _ -> {
          Function<Status[], int[]> indexes =
              some -> {
                if (some == null) {
                  return null;
                }
                assertArrayEquals(
                    tags(some), Arrays.stream(some).mapToInt(Status::getIndex).toArray());
                return tags(some);
              };
          List<Function<Request[], int[]>> calls =
              List.of(
                  Request::waitSome,
                  Request::testSome,
                  indexes.compose(Request::waitSomeStatus),
                  indexes.compose(Request::testSomeStatus),
                  indexes.compose(Request::Waitsome),
                  indexes.compose(Request::Testsome));
          for (Function<Request[], int[]> call : calls) {
            Request[] requests = posted();
            assertArrayEquals(new int[0], Request.testSome(requests));
            answer(2, 0);
            assertArrayEquals(new int[] {0, 2}, call.apply(requests));
            answer(1);
            assertArrayEquals(new int[] {1}, call.apply(requests));
            // MPJ Express's Testsome never returns null.
            assertArrayEquals(
                call.equals(calls.getLast()) ? new int[0] : null, call.apply(requests));
            assertNull(Request.Testany(requests));
          }
        });
  }

  @Test
  void allCompletesEveryRequestOrNone() throws Exception {
    Ranks.run(
        2,
        _ -> {
          List<Function<Request[], Status[]>> calls =
              List.of(
                  Request::waitAllStatus,
                  Request::testAllStatus,
                  Request::Waitall,
                  Request::Testall);
          for (Function<Request[], Status[]> call : calls) {
            Request[] requests = posted();
            answer(0, 2);
            assertFalse(Request.testAll(requests));
            assertNull(Request.Testall(requests));
            assertFalse(requests[0].isNull());
            answer(1);
            requests[2].waitFor();
            assertArrayEquals(new int[] {0, 1, ANY_TAG}, tags(call.apply(requests)));
            assertTrue(requests[0].isNull() && Request.testAll(requests));
          }
        });
  }

  @Test
  void anErrorAmongSeveralNamesItsRequestAndCompletesTheRest() throws Exception {
    Ranks.run(
        2,
        _ -> {
          Request[] requests = posted();
          answer(0, 2);
          COMM_SELF.send(new int[2], 2, INT, 0, 1);
          assertEquals(MPI.ERR_TRUNCATE, requests[1].getStatus().getError());
          assertTrue(
              fails(MPI.ERR_IN_STATUS, () -> Request.waitAll(requests))
                  .contains("request 1 has MPI_ERR_TRUNCATE"));
          assertTrue(requests[2].isNull());
        });
  }

  @Test
  void aPersistentRequestMovesTheCurrentDataAtEachStart() throws Exception {
    Ranks.run(
        2,
        rank -> {
          Datatype spaced = Datatype.Vector(2, 1, 2, INT);
          IntBuffer out = ints(0, 0, 0);
          IntBuffer in = ints(0, 0);
          int[] old = new int[4];
          Prequest[] requests = {
            COMM_WORLD.recvInit(in, 2, INT, 1 - rank, 0),
            COMM_WORLD.Recv_init(old, 1, 1, spaced, 1 - rank, 1),
            COMM_WORLD.sendInit(out, 1, spaced, 1 - rank, 0),
            COMM_WORLD.sSendInit(out, 2, INT, 1 - rank, 1)
          };
          spaced.free();
          assertEquals(UNDEFINED, Request.waitAny(requests));
          for (int round = 0; round < 4; round++) {
            out.put(0, new int[] {round, 7, rank});
            if (round % 2 == 0) {
              Prequest.startAll(requests);
            } else {
              Prequest.Startall(requests);
            }
            fails(MPI.ERR_REQUEST, requests[0]::start);
            Request.waitAll(requests);
            assertArrayEquals(new int[] {round, 1 - rank}, contents(in));
            assertArrayEquals(new int[] {0, round, 0, 7}, old);
          }
          assertFalse(requests[0].isNull());
          requests[0].free();
          assertTrue(requests[0].isNull());
          fails(MPI.ERR_REQUEST, requests[0]::start);
        });
  }

  @Test
  void whatHasNotMatchedCanBeCancelled() throws Exception {
    Ranks.run(
        2,
        rank -> {
          Request receive = COMM_WORLD.iRecv(ints(0), 1, INT, 1 - rank, 6);
          receive.cancel();
          assertTrue(receive.waitStatus().isCancelled());
          for (int to = 0; to < 2; to++) {
            Request send = COMM_WORLD.isSend(ints(1), 1, INT, to, 7);
            send.Cancel();
            assertTrue(send.Wait().Test_cancelled());
          }
          meet();
          assertNull(COMM_WORLD.iProbe(ANY_SOURCE, 7));

          IntBuffer got = ints(0);
          Request late = COMM_WORLD.iRecv(got, 1, INT, 1 - rank, 6);
          COMM_WORLD.send(new int[] {4}, 1, INT, 1 - rank, 6);
          meet();
          late.cancel();
          assertFalse(late.waitStatus().isCancelled());
          assertEquals(4, got.get(0));
        });
  }

  @Test
  void aFreedRequestStillMovesItsData() throws Exception {
    Ranks.run(
        2,
        rank -> {
          int[] got = new int[3];
          Request receive = COMM_WORLD.Irecv(got, 0, 1, Datatype.Vector(2, 1, 2, INT), 1 - rank, 0);
          receive.free();
          Request send = COMM_WORLD.iSend(ints(8, 9), 2, INT, 1 - rank, 0);
          send.free();
          assertTrue(send.isNull());
          meet();
          assertArrayEquals(new int[] {8, 0, 9}, got);
        });
  }
}
