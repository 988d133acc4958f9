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
import static mpi.MPI.PROC_NULL;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.mpi.Ranks;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SendModesTest {
  private static final int LONG = 100_000;

  private interface Blocking {
    void send(int[] data, int tag);
  }

  private interface Starting<R extends Request> {
    R send(IntBuffer data, int tag);
  }

  private static int[] pattern(int length, int seed) {
    return IntStream.range(0, length).map(i -> i * 31 + seed).toArray();
  }

  /** Sends an empty, a short and a long message in each mode, each to a posted receive. */
  private static void check(int rank, List<Blocking> modes) {
    MPI.attachBuffer(new byte[4 * LONG + MPI.BSEND_OVERHEAD]);
    for (int tag = 0; tag < modes.size(); tag++) {
      for (int length : new int[] {0, 3, LONG}) {
        IntBuffer room = MPI.newIntBuffer(length);
        Request receive = rank == 1 ? COMM_WORLD.iRecv(room, length, INT, ANY_SOURCE, tag) : null;
        meet();
        if (rank == 0) {
          modes.get(tag).send(pattern(length, tag), tag);
        } else {
          Status status = receive.waitStatus();
          assertEquals(
              List.of(0, tag, length, MPI.SUCCESS),
              List.of(
                  status.getSource(), status.getTag(), status.getCount(INT), status.getError()));
          assertArrayEquals(pattern(length, tag), contents(room));
        }
        meet();
      }
    }
    MPI.detachBuffer();
  }

  private static Blocking started(Starting<Request> mode) {
    return (data, tag) -> mode.send(ints(data), tag).waitFor();
  }

  private static Blocking prepared(Starting<Prequest> mode) {
    return (data, tag) -> {
      Prequest request = mode.send(ints(data), tag);
      request.start();
      request.waitFor();
      request.free();
    };
  }

  @Test
  void everyModeDeliversItsData() throws Exception {
    Ranks.run(
        2,
        rank ->
            check(
                rank,
                List.of(
                    (data, tag) -> COMM_WORLD.send(data, data.length, INT, 1, tag),
                    (data, tag) -> COMM_WORLD.bSend(data, data.length, INT, 1, tag),
                    (data, tag) -> COMM_WORLD.sSend(data, data.length, INT, 1, tag),
                    (data, tag) -> COMM_WORLD.rSend(data, data.length, INT, 1, tag),
                    started((data, tag) -> COMM_WORLD.iSend(data, data.capacity(), INT, 1, tag)),
                    started((data, tag) -> COMM_WORLD.ibSend(data, data.capacity(), INT, 1, tag)),
                    started((data, tag) -> COMM_WORLD.isSend(data, data.capacity(), INT, 1, tag)),
                    started((data, tag) -> COMM_WORLD.irSend(data, data.capacity(), INT, 1, tag)),
                    prepared(
                        (data, tag) -> COMM_WORLD.sendInit(data, data.capacity(), INT, 1, tag)),
                    prepared(
                        (data, tag) -> COMM_WORLD.bSendInit(data, data.capacity(), INT, 1, tag)),
                    prepared(
                        (data, tag) -> COMM_WORLD.sSendInit(data, data.capacity(), INT, 1, tag)),
                    prepared(
                        (data, tag) -> COMM_WORLD.rSendInit(data, data.capacity(), INT, 1, tag)))));
  }

  private static int[] shifted(int[] data) {
    return IntStream.concat(IntStream.of(-1, -1), IntStream.of(data)).toArray();
  }

  private static void once(Prequest request) {
    request.Start();
    request.Wait();
    request.Free();
  }

  @Test
  void everyModeOfMpiJavaDeliversFromItsOffset() throws Exception {
    Ranks.run(
        2,
        rank ->
            check(
                rank,
                List.of(
                    (data, tag) -> COMM_WORLD.Send(shifted(data), 2, data.length, INT, 1, tag),
                    (data, tag) -> COMM_WORLD.Bsend(shifted(data), 2, data.length, INT, 1, tag),
                    (data, tag) -> COMM_WORLD.Ssend(shifted(data), 2, data.length, INT, 1, tag),
                    (data, tag) -> COMM_WORLD.Rsend(shifted(data), 2, data.length, INT, 1, tag),
                    (data, tag) ->
                        COMM_WORLD.Isend(shifted(data), 2, data.length, INT, 1, tag).Wait(),
                    (data, tag) ->
                        COMM_WORLD.Ibsend(shifted(data), 2, data.length, INT, 1, tag).Wait(),
                    (data, tag) ->
                        COMM_WORLD.Issend(shifted(data), 2, data.length, INT, 1, tag).Wait(),
                    (data, tag) ->
                        COMM_WORLD.Irsend(shifted(data), 2, data.length, INT, 1, tag).Wait(),
                    (data, tag) ->
                        once(COMM_WORLD.Send_init(shifted(data), 2, data.length, INT, 1, tag)),
                    (data, tag) ->
                        once(COMM_WORLD.Bsend_init(shifted(data), 2, data.length, INT, 1, tag)),
                    (data, tag) ->
                        once(COMM_WORLD.Ssend_init(shifted(data), 2, data.length, INT, 1, tag)),
                    (data, tag) ->
                        once(COMM_WORLD.Rsend_init(shifted(data), 2, data.length, INT, 1, tag)))));
  }

  @Test
  void aSynchronousSendWaitsForItsReceiveAndAShortStandardOneDoesNot() throws Exception {
    Ranks.run(
        2,
        rank -> {
          if (rank == 0) {
            COMM_WORLD.send(new int[] {1}, 1, INT, 1, 0);
            Request synchronous = COMM_WORLD.isSend(ints(2), 1, INT, 1, 0);
            meet();
            assertFalse(synchronous.test());
            meet();
            synchronous.waitFor();
          } else {
            meet();
            meet();
            int[] got = new int[2];
            COMM_WORLD.Recv(got, 0, 1, INT, 0, 0);
            COMM_WORLD.Recv(got, 1, 1, INT, 0, 0);
            assertArrayEquals(new int[] {1, 2}, got);
          }
        });
  }

  @Test
  void aBufferedSendCopiesItsDataAndNeedsRoom() throws Exception {
    Ranks.run(
        2,
        rank -> {
          int[] data = pattern(LONG, 7);
          if (rank == 0) {
            assertTrue(
                fails(MPI.ERR_BUFFER, () -> COMM_WORLD.bSend(data, LONG, INT, 1, 0))
                    .contains("attachBuffer"));
            byte[] room = new byte[4 * LONG + MPI.BSEND_OVERHEAD];
            MPI.Buffer_attach(room);
            fails(MPI.ERR_BUFFER, () -> MPI.Buffer_attach(ByteBuffer.allocate(8)));
            COMM_WORLD.bSend(data, LONG, INT, 1, 0);
            Arrays.fill(data, 0);
            fails(MPI.ERR_BUFFER, () -> COMM_WORLD.bSend(data, LONG, INT, 1, 0));
            meet();
            assertSame(room, MPI.Buffer_detach());
            assertNull(MPI.detachBuffer());
          } else {
            meet();
            int[] got = new int[LONG];
            COMM_WORLD.recv(got, LONG, INT, 0, 0);
            assertArrayEquals(data, got);
          }
        });
  }

  @Test
  void aRingShiftsLongMessagesWithoutDeadlock() throws Exception {
    Ranks.run(
        3,
        rank -> {
          int next = (rank + 1) % 3;
          int last = (rank + 2) % 3;
          int[] got = new int[LONG];
          Status status =
              COMM_WORLD.sendRecv(
                  pattern(LONG, rank), LONG, INT, next, rank, got, LONG, INT, last, ANY_TAG);
          assertEquals(last, status.getTag());
          assertArrayEquals(pattern(LONG, last), got);
          assertEquals(
              last, COMM_WORLD.sendRecvReplace(got, LONG, INT, next, 0, last, 0).getSource());
          assertArrayEquals(pattern(LONG, next), got);

          int[] three = {9, rank, 9};
          assertEquals(
              last,
              COMM_WORLD.Sendrecv(three, 1, 1, INT, next, 0, three, 2, 1, INT, last, 0).source);
          assertEquals(4, COMM_WORLD.Sendrecv_replace(three, 1, 1, INT, last, 4, next, 4).tag);
          assertArrayEquals(new int[] {9, next, last}, three);
        });
  }

  @Test
  void aRankSendsToItself() throws Exception {
    Ranks.run(
        2,
        rank -> {
          for (int length : new int[] {1, LONG}) {
            int[] got = new int[length];
            COMM_WORLD.sendRecv(
                pattern(length, 1), length, INT, rank, 0, got, length, INT, rank, 0);
            assertArrayEquals(pattern(length, 1), got);
            Request receive = COMM_SELF.Irecv(got, 0, length, INT, 0, 0);
            COMM_SELF.sSend(pattern(length, 2), length, INT, 0, 0);
            assertEquals(length, receive.Wait().Get_count(INT));
            assertArrayEquals(pattern(length, 2), got);
          }
        });
  }

  @Test
  void nobodySendsAnEmptyMessageAtOnce() throws Exception {
    Ranks.run(
        2,
        _ -> {
          int[] data = {5};
          COMM_WORLD.sSend(data, 1, INT, PROC_NULL, 0);
          Message message = new Message();
          for (Status status :
              List.of(
                  COMM_WORLD.recv(data, 1, INT, PROC_NULL, 3),
                  COMM_WORLD.iRecv(ints(1), 1, INT, PROC_NULL, 3).waitStatus(),
                  COMM_WORLD.probe(PROC_NULL, 3),
                  message.mProbe(PROC_NULL, 3, COMM_WORLD))) {
            assertEquals(
                List.of(PROC_NULL, ANY_TAG, 0),
                List.of(status.getSource(), status.getTag(), status.getCount(INT)));
          }
          assertTrue(message.isNoProc());
          assertEquals(PROC_NULL, message.mRecv(data, 1, INT).getSource());
          assertEquals(5, data[0]);
        });
  }

  @Test
  void aMessageThatIsTooLongFillsItsReceiveAndLeavesTheNextWhole() throws Exception {
    Ranks.run(
        2,
        rank -> {
          for (int length : new int[] {3, 10_000, LONG}) {
            for (boolean posted : new boolean[] {true, false}) {
              int[] got = new int[3];
              Request receive = rank == 1 && posted ? COMM_WORLD.Irecv(got, 0, 2, INT, 0, 0) : null;
              meet();
              Request send =
                  COMM_WORLD.Isend(
                      pattern(length, 1), 0, length, INT, rank == 0 ? 1 : PROC_NULL, 0);
              meet();
              if (rank == 1) {
                String error =
                    fails(
                        MPI.ERR_TRUNCATE,
                        posted ? receive::waitFor : () -> COMM_WORLD.recv(got, 2, INT, 0, 0));
                assertTrue(
                    error.contains("has " + 4 * length + " bytes, but the receive has room for 8"),
                    error);
                assertArrayEquals(new int[] {1, 32, 0}, got);
              }
              send.waitFor();
            }
          }
        });
  }

  @Test
  void badArgumentsAreNamedAndSendNothing() throws Exception {
    Ranks.run(
        2,
        rank -> {
          int[] data = new int[2];
          int other = 1 - rank;
          fails(MPI.ERR_RANK, () -> COMM_WORLD.send(data, 1, INT, 2, 0));
          fails(MPI.ERR_RANK, () -> COMM_WORLD.send(data, 1, INT, ANY_SOURCE, 0));
          fails(MPI.ERR_RANK, () -> COMM_WORLD.probe(-7, 0));
          fails(MPI.ERR_TAG, () -> COMM_WORLD.send(data, 1, INT, other, ANY_TAG));
          fails(MPI.ERR_TAG, () -> COMM_WORLD.recv(data, 1, INT, other, -2));
          fails(MPI.ERR_COUNT, () -> COMM_WORLD.send(data, -1, INT, other, 0));
          fails(MPI.ERR_BUFFER, () -> COMM_WORLD.send(data, 3, INT, other, 0));
          fails(MPI.ERR_BUFFER, () -> COMM_WORLD.Send(data, 2, 1, INT, other, 0));
          fails(MPI.ERR_BUFFER, () -> COMM_WORLD.Recv(data, -1, 1, INT, other, 0));
          fails(MPI.ERR_BUFFER, () -> COMM_WORLD.send(null, 1, INT, other, 0));
          fails(MPI.ERR_BUFFER, () -> COMM_WORLD.send("text", 1, MPI.CHAR, other, 0));
          fails(
              MPI.ERR_BUFFER, () -> COMM_WORLD.iRecv(ints(1).asReadOnlyBuffer(), 1, INT, other, 0));
          fails(MPI.ERR_TYPE, () -> COMM_WORLD.send(data, 1, MPI.DATATYPE_NULL, other, 0));
          fails(
              MPI.ERR_TYPE,
              () -> COMM_WORLD.send(data, 1, Datatype.createContiguous(2, INT), other, 0));
          meet();
          assertNull(COMM_WORLD.iProbe(other, 0));
          meet();
        });
  }

  @Test
  void aShortBufferedSendNeedsNoBufferAndMpjExpressMayAttachTwice() throws Exception {
    Ranks.run(
        2,
        rank -> {
          int other = 1 - rank;
          int[] got = new int[LONG];
          COMM_WORLD.ibSend(ints(rank), 1, INT, other, 0).waitFor();
          COMM_WORLD.recv(got, 1, INT, other, 0);
          assertEquals(other, got[0]);

          MPI.Buffer_attach(ByteBuffer.allocate(8));
          MPI.Buffer_attach(ByteBuffer.allocate(4 * LONG));
          COMM_WORLD.Bsend(pattern(LONG, rank), 0, LONG, INT, other, 0);
          COMM_WORLD.recv(got, LONG, INT, other, 0);
          assertArrayEquals(pattern(LONG, other), got);
          assertNull(MPI.Buffer_detach());
        });
  }

  @Test
  void aNonBlockingSendAndReceiveTakeArrays() throws Exception {
    Ranks.run(
        2,
        rank -> {
          int[] got = new int[LONG];
          Request.waitAll(
              new Request[] {
                COMM_WORLD.iRecv(got, LONG, INT, 1 - rank, 0),
                COMM_WORLD.iSend(pattern(LONG, rank), LONG, INT, 1 - rank, 0)
              });
          assertArrayEquals(pattern(LONG, 1 - rank), got);
        });
  }

  @Test
  void theOlderIsendLetsItsArrayBeReusedAtOnce() throws Exception {
    Ranks.run(
        2,
        rank -> {
          int[] data = pattern(LONG, rank);
          Request send = COMM_WORLD.Isend(data, 0, LONG, INT, 1 - rank, 0);
          Arrays.fill(data, -1);
          COMM_WORLD.Recv(data, 0, LONG, INT, 1 - rank, 0);
          send.Wait();
          assertArrayEquals(pattern(LONG, 1 - rank), data);
        });
  }
}
