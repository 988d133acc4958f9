package mpi;

import static mpi.Expect.meet;
import static mpi.MPI.ANY_SOURCE;
import static mpi.MPI.ANY_TAG;
import static mpi.MPI.BYTE;
import static mpi.MPI.COMM_WORLD;
import static mpi.MPI.INT;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.mpi.Ranks;
import io.weft.mpi.Ranks.Setup;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class FlowTest {
  private static final Setup TIGHT = Setup.of(2).with("WEFT_MPI_UNEXPECTED", "512k");

  @Test
  void aSenderThatNobodyReceivesFromStopsAtItsShareOfTheLimit() throws Exception {
    Ranks.run(
        TIGHT,
        rank -> {
          int messages = 400;
          int bytes = 10_000;
          meet();
          if (rank == 0) {
            Request[] sends = new Request[messages];
            for (int i = 0; i < messages; i++) {
              sends[i] =
                  COMM_WORLD.iSend(
                      MPI.newByteBuffer(bytes).putInt(bytes - 4, i), bytes, BYTE, 1, i);
            }
            meet();
            meet();
            int gone = Request.testSome(sends).length;
            assertTrue(gone >= 15 && gone * bytes <= 256 * 1024, gone + " have left");
            meet();
            Request.waitAll(sends);
          } else {
            meet();
            meet();
            meet();
            ByteBuffer got = MPI.newByteBuffer(bytes);
            for (int i = messages - 1; i >= 0; i--) {
              COMM_WORLD.recv(got, bytes, BYTE, 0, i);
              assertEquals(i, got.getInt(bytes - 4));
            }
          }
        });
  }

  @Test
  void creditComesBackSoThatShortSendsKeepLeavingUnasked() throws Exception {
    Ranks.run(
        TIGHT,
        rank -> {
          byte[] data = new byte[50_000];
          for (int round = 0; round < 40; round++) {
            data[0] = (byte) round;
            // Each would wait for the other for ever, if a send waited for its receive.
            COMM_WORLD.send(data, data.length, BYTE, 1 - rank, 0);
            data[0] = -1;
            COMM_WORLD.recv(data, data.length, BYTE, 1 - rank, 0);
            assertEquals(round, data[0]);
            meet();
          }
        });
  }

  @Test
  void aConnectionOpensOnFirstUse() throws Exception {
    try (Ranks ranks = new Ranks(Setup.of(3))) {
      ranks.run(
          rank -> {
            if (rank < 2) {
              meet();
            }
            assertEquals(
                List.of(rank == 1, rank == 0, false),
                COMM_WORLD.context().local().stream()
                    .map(peer -> peer.assembly() != null)
                    .toList());
          });
    }
  }

  @Test
  void theProgressThreadReceivesWhileTheProgramMakesNoCall() throws Exception {
    try (Ranks ranks = new Ranks(Setup.of(2).with("WEFT_MPI_PROGRESS", "thread"))) {
      ranks.run(
          rank -> {
            if (rank == 1) {
              ByteBuffer room = MPI.newByteBuffer(3 << 20);
              Request receive = COMM_WORLD.iRecv(room, 3 << 20, BYTE, 0, 0);
              while (room.get((3 << 20) - 1) != 9) {
                Thread.sleep(1);
              }
              assertEquals(3 << 20, receive.waitStatus().getCount(BYTE));
            } else {
              COMM_WORLD.sSend(
                  MPI.newByteBuffer(3 << 20).put((3 << 20) - 1, (byte) 9), 3 << 20, BYTE, 1, 0);
            }
          });
      ranks.run(FlowTest::converseOnManyThreads);
      ranks.run(_ -> MPI.Finalize());
    }
  }

  @Test
  void manyThreadsCallAtOnce() throws Exception {
    Ranks.run(2, FlowTest::converseOnManyThreads);
  }

  /** Runs the works on threads of both kinds, and returns their results. */
  private static <T> List<T> together(int threads, Function<Integer, T> work) {
    return IntStream.range(0, threads)
        .mapToObj(
            i ->
                CompletableFuture.supplyAsync(
                    () -> work.apply(i),
                    task ->
                        (i % 2 == 0 ? Thread.ofPlatform().daemon() : Thread.ofVirtual())
                            .start(task)))
        .toList()
        .stream()
        .map(CompletableFuture::join)
        .toList();
  }

  private static void converseOnManyThreads(int rank) {
    List<Intracomm> parents = IntStream.range(0, 4).mapToObj(_ -> COMM_WORLD.dup()).toList();
    together(
        4,
        thread -> {
          Intracomm own = parents.get(thread).dup();
          for (int round = 0; round < 50; round++) {
            Comm comm = round % 2 == 0 ? own : COMM_WORLD;
            int[] data = new int[round % 10 == 0 ? 40_000 : 1];
            data[data.length - 1] = rank + 2 * (thread + 4 * round);
            comm.sendRecvReplace(data, data.length, INT, 1 - rank, thread, 1 - rank, thread);
            assertEquals(1 - rank + 2 * (thread + 4 * round), data[data.length - 1]);
          }
          own.free();
          return thread;
        });
    parents.forEach(Comm::free);
  }

  @Test
  void threadsThatProbeWithMatchingEachGetTheirOwnMessage() throws Exception {
    Ranks.run(
        2,
        rank -> {
          if (rank == 0) {
            for (int length = 1; length <= 200; length++) {
              COMM_WORLD.send(new int[length], length, INT, 1, 0);
            }
            return;
          }
          List<Integer> sums =
              together(
                  4,
                  _ ->
                      IntStream.range(0, 50)
                          .map(
                              _ -> {
                                Message message = new Message();
                                int length =
                                    message.mProbe(ANY_SOURCE, ANY_TAG, COMM_WORLD).getCount(INT);
                                assertEquals(
                                    length,
                                    message.mRecv(new int[length], length, INT).getCount(INT));
                                return length;
                              })
                          .sum());
          assertEquals(200 * 201 / 2, sums.stream().mapToInt(sum -> sum).sum());
        });
  }

  @Test
  void anInterruptNeitherEndsAWaitNorIsLost() throws Exception {
    Ranks.run(
        2,
        rank -> {
          int[] data = new int[100_000];
          data[99_999] = rank;
          Thread.currentThread().interrupt();
          COMM_WORLD.sendRecvReplace(data, data.length, INT, 1 - rank, 0, 1 - rank, 0);
          assertTrue(Thread.interrupted());
          assertEquals(1 - rank, data[99_999]);
        });
  }

  @Test
  void aBadVariableIsNamed() {
    AssertionError error =
        assertThrows(
            AssertionError.class, () -> new Ranks(Setup.of(1).with("WEFT_MPI_PROGRESS", "yes")));
    assertTrue(
        error.getMessage().contains("WEFT_MPI_PROGRESS is 'yes'; use caller or thread"),
        error.getMessage());
  }
}
