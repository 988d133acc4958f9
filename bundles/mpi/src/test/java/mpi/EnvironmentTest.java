package mpi;

import static mpi.Expect.fails;
import static mpi.MPI.BYTE;
import static mpi.MPI.COMM_SELF;
import static mpi.MPI.COMM_WORLD;
import static mpi.MPI.DOUBLE;
import static mpi.MPI.INT;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.mpi.Ranks;
import io.weft.mpi.Ranks.Setup;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class EnvironmentTest {
  @Test
  void theLibraryDescribesItself() throws Exception {
    Ranks.run(
        2,
        _ -> {
          assertTrue(MPI.isInitialized() && MPI.Initialized() && !MPI.isFinalized());
          assertEquals(MPI.THREAD_MULTIPLE, MPI.queryThread());
          assertTrue(MPI.isThreadMain() && MPI.isMainThread());
          assertFalse(
              CompletableFuture.supplyAsync(MPI::isThreadMain, work -> new Thread(work).start())
                  .get());
          assertEquals(
              List.of(3, 1),
              List.of(MPI.getVersion().getVersion(), MPI.getVersion().getSubVersion()));
          assertTrue(MPI.getLibVersion().startsWith("Weft"));
          double before = MPI.wtime();
          Thread.sleep(2);
          assertTrue(MPI.Wtime() - before >= 0.001);
          assertEquals(List.of(1e-9, 1e-9), List.of(MPI.wtick(), MPI.Wtick()));
          MPI.pControl(1, null);
          assertEquals("2", MPI.INFO_ENV.get("maxprocs"));
          assertEquals(Ranks.class.getName(), MPI.INFO_ENV.get("command"));
          assertEquals(System.getProperty("user.dir"), MPI.INFO_ENV.get("wdir"));
          assertEquals("MPI_THREAD_MULTIPLE", MPI.INFO_ENV.get("thread_level"));
          assertTrue(MPI.INFO_ENV.get("arch").matches("(?!amd64)\\w+"));
          fails(MPI.ERR_OTHER, () -> MPI.Init(new String[0]));
          fails(MPI.ERR_OTHER, () -> MPI.InitThread(new String[0], MPI.THREAD_SINGLE));
          fails(MPI.ERR_OTHER, () -> MPI.initThread(MPI.THREAD_SINGLE, 0, new String[0]));
        });
  }

  @Test
  void aProgramsOwnErrorsAreOfTheClassOther() {
    Throwable cause = new IllegalStateException();
    assertSame(cause, new MPIException(cause).getCause());
    assertEquals("mine", new MPIException("mine").getMessage());
    assertNull(new MPIException().getMessage());
    assertEquals(MPI.ERR_OTHER, new MPIException(cause).getErrorClass());
    assertEquals(MPI.ERR_OTHER, new MPIException().getErrorCode());
  }

  @Test
  void aCallBeforeInitSaysSo() {
    assertFalse(MPI.isInitialized());
    assertTrue(fails(MPI.ERR_OTHER, COMM_WORLD::getRank).contains("call MPI.Init first"));
  }

  @Test
  void finalizeDeliversBufferedSendsAndEndsAllCalls() throws Exception {
    try (Ranks ranks = new Ranks(Setup.of(2))) {
      ranks.run(
          rank -> {
            byte[] data = new byte[1 << 20];
            if (rank == 0) {
              MPI.attachBuffer(new byte[data.length]);
              data[data.length - 1] = 1;
              COMM_WORLD.bSend(data, data.length, BYTE, 1, 0);
            } else {
              COMM_WORLD.recv(data, data.length, BYTE, 0, 0);
              assertEquals(1, data[data.length - 1]);
            }
            MPI.Finalize();
            assertTrue(MPI.isFinalized() && MPI.isInitialized());
            assertTrue(fails(MPI.ERR_OTHER, COMM_WORLD::getSize).contains("finalized"));
          });
      assertFalse(ranks.job(0).failure().isDone());
    }
  }

  /** Has rank 1 end the job while rank 0 waits for it, and returns the reason. */
  private static String endedBy(int code, Ranks.Body ending) throws Exception {
    try (Ranks ranks = new Ranks(Setup.of(2))) {
      ranks.run(
          rank -> {
            if (rank == 1) {
              ending.run(rank);
            } else {
              assertTrue(fails(MPI.ERR_OTHER, () -> COMM_WORLD.probe(1, 0)).contains("rank 1"));
            }
          });
      assertEquals(code, ranks.job(0).failure().get().status());
      return ranks.job(0).failure().get().message();
    }
  }

  @Test
  void anAbortEndsTheWaitsOfOthers() throws Exception {
    assertEquals("rank 1 aborted with code 7", endedBy(7, _ -> COMM_SELF.Abort(7)));
  }

  @Test
  void anErrorIsFatalUnlessTheProgramIsOneForMpiJava() throws Exception {
    String reason =
        endedBy(
            MPI.ERR_RANK,
            _ -> {
              COMM_WORLD.errhandler = null;
              assertSame(MPI.ERRORS_ARE_FATAL, MPI.Errorhandler_get());
              fails(MPI.ERR_TAG, () -> COMM_WORLD.Send(null, 0, 0, INT, 0, -9));
              fails(MPI.ERR_RANK, () -> COMM_WORLD.send(null, 0, INT, 9, 0));
            });
    assertTrue(
        reason.matches("rank 1 failed in send at .*EnvironmentTest.*no rank 9 in a group of 2"),
        reason);
  }

  @Test
  void noCallOfMpiJavaIsFatalByDefault() throws Exception {
    try (Ranks ranks = new Ranks(Setup.of(1))) {
      ranks.run(
          _ -> {
            COMM_WORLD.errhandler = null;
            Cartcomm grid = COMM_WORLD.Create_cart(new int[] {1}, new boolean[1], false);
            Graphcomm graph = COMM_WORLD.Create_graph(new int[1], new int[0], false);
            Group group = COMM_WORLD.Group();
            Datatype type = Datatype.Contiguous(2, INT);
            Prequest request = COMM_WORLD.Recv_init(null, 0, 0, INT, 0, 0);
            List.of(grid, graph, group, type, request).forEach(Freeable::free);
            int errors = 0;
            for (Object handle :
                List.of(grid, graph, group, type, request, Intercomm.getParent(), new Status())) {
              errors += callAllOfMpiJava(handle);
            }
            assertTrue(errors > 150, errors + " errors");
          });
      assertFalse(ranks.job(0).failure().isDone());
    }
  }

  /** Makes each call with bad arguments, and returns how many threw an MPI error. */
  private static int callAllOfMpiJava(Object handle) throws IllegalAccessException {
    int errors = 0;
    for (Method call : handle.getClass().getMethods()) {
      if (Character.isUpperCase(call.getName().charAt(0)) && !call.getName().equals("Abort")) {
        Object[] arguments =
            Stream.of(call.getParameterTypes())
                .map(Map.of(int.class, -9, boolean.class, false)::get)
                .toArray();
        try {
          call.invoke(handle, arguments);
        } catch (InvocationTargetException e) {
          errors += e.getCause() instanceof MPIException ? 1 : 0;
        }
      }
    }
    return errors;
  }

  @Test
  void eachCommunicatorHasItsOwnHandler() throws Exception {
    endedBy(
        MPI.ERR_TOPOLOGY,
        _ -> {
          Intracomm strict = COMM_SELF.dup();
          strict.Errhandler_set(MPI.ERRORS_ARE_FATAL);
          MPI.Errorhandler_set(MPI.ERRORS_RETURN);
          MPI.ERRORS_RETURN.free();
          assertSame(MPI.ERRORS_RETURN, COMM_SELF.Errorhandler_get());
          COMM_SELF.callErrhandler(MPI.ERR_ARG);
          strict.dup().callErrhandler(MPI.ERR_TOPOLOGY);
        });
  }

  @Test
  void anInfoKeepsItsKeysInOrder() throws Exception {
    Ranks.run(
        2,
        _ -> {
          Info info = new Info();
          info.set("b", "1");
          info.set("a", "2");
          info.set("b", "3");
          Info copy = info.clone();
          info.delete("b");
          assertEquals(List.of(1, "a"), List.of(info.size(), info.getKey(0)));
          assertNull(info.get("b"));
          assertEquals(
              List.of("b", "a", "3"), List.of(copy.getKey(0), copy.getKey(1), copy.dup().get("b")));
          fails(MPI.ERR_INFO_NOKEY, () -> info.delete("b"));
          fails(MPI.ERR_INFO_KEY, () -> info.set("k".repeat(MPI.MAX_INFO_KEY + 1), "v"));
          fails(MPI.ERR_INFO_VALUE, () -> info.set("k", "v".repeat(MPI.MAX_INFO_VAL + 1)));
          fails(MPI.ERR_ARG, () -> info.getKey(1));
          info.free();
          assertTrue(info.isNull() && MPI.INFO_NULL.isNull());
          fails(MPI.ERR_INFO, info::size);
        });
  }

  @Test
  void filesAndSpawningSayThatTheyAreUnsupported() {
    int unsupported = MPI.ERR_UNSUPPORTED_OPERATION;
    assertTrue(
        fails(unsupported, () -> new File(COMM_WORLD, "data", MPI.MODE_RDONLY))
            .contains("unsupported"));
    fails(unsupported, () -> File.delete("data"));
    fails(unsupported, () -> COMM_WORLD.spawn("java", null, 1, MPI.INFO_NULL, 0, null));
    fails(unsupported, () -> COMM_WORLD.spawnMultiple(null, null, null, null, 0, null));
    FileView view = new FileView(8, INT, DOUBLE, "native");
    assertEquals(
        List.of(8L, INT, DOUBLE, "native"),
        List.of(view.getDisp(), view.getEType(), view.getFileType(), view.getDataRep()));
  }
}
