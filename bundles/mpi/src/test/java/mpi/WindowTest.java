package mpi;

import static mpi.CollectiveCallsTest.assertFault;
import static mpi.MPI.*;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.mpi.Ranks;
import java.nio.DoubleBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** One-sided access. Each rank has a left and a right neighbour in a ring of three. */
class WindowTest {
  private static final int SIZE = 3;

  private static final class Custom extends UserFunction {}

  /** A window starts the progress thread, so these tests share their job with no others. */
  private static void run(Ranks.Body body) throws Exception {
    Ranks.run(Ranks.Setup.at("local/windows", "local/windows", "local/windows"), body);
  }

  private static Win over(java.nio.Buffer memory) {
    Win win = new Win(memory, memory.capacity(), 1, INFO_NULL, COMM_WORLD);
    win.setErrhandler(ERRORS_RETURN);
    return win;
  }

  private static IntBuffer ints(int... values) {
    return newIntBuffer(values.length).put(0, values);
  }

  private static int right(int rank) {
    return (rank + 1) % SIZE;
  }

  private static int left(int rank) {
    return (rank + SIZE - 1) % SIZE;
  }

  private static Group only(int... ranks) {
    return COMM_WORLD.getGroup().incl(ranks);
  }

  private static Datatype everyOther(int count) {
    Datatype type = Datatype.createVector(count, 1, 2, INT);
    type.commit();
    return type;
  }

  @Test
  void aFenceCompletesPutsGetsAndAccumulations() throws Exception {
    run(
        rank -> {
          IntBuffer memory = ints(-1, -1, -1, 10 * rank, 100);
          Win win = over(memory);
          IntBuffer got = ints(-1, -1);
          win.fence(MODE_NOPRECEDE);
          for (int target = 0; target < SIZE; target++) {
            win.put(ints(10 * rank + target), 1, INT, target, rank, 1, INT);
            win.accumulate(ints(rank + 1), 1, INT, target, 4, 1, INT, SUM);
          }
          win.get(got, 2, INT, right(rank), 3, 1, INT);
          win.put(null, 0, INT, right(rank), 5, 0, INT);
          win.put(got, 1, INT, PROC_NULL, 99, 1, INT);
          win.fence(MODE_NOSUCCEED | MODE_NOSTORE);
          assertEquals(ints(rank, 10 + rank, 20 + rank, 10 * rank, 106), memory);
          assertEquals(ints(10 * right(rank), -1), got);
          win.free();
        });
  }

  @Test
  void bothSidesMayHaveGapsAndEachRankItsOwnUnit() throws Exception {
    run(
        rank -> {
          IntBuffer memory = newIntBuffer(8);
          Win win = new Win(memory, 8, rank + 1, INFO_NULL, COMM_WORLD);
          Datatype spaced = everyOther(3);
          win.fence(0);
          win.put(ints(1, -1, 2, -1, 3), 1, spaced, right(rank), 1, 1, spaced);
          win.fence(0);
          win.accumulate(ints(10, 20), 2, INT, right(rank), 1, 1, spaced, PROD);
          win.fence(0);
          IntBuffer got = ints(-1, -1, -1, -1, -1);
          win.get(got, 1, spaced, right(rank), 1, 1, spaced);
          win.fence(0);
          assertEquals(newIntBuffer(8).put(rank + 1, new int[] {10, 0, 40, 0, 3}), memory);
          assertEquals(ints(10, -1, 40, -1, 3), got);
          win.free();
        });
  }

  @Test
  void longAccessesAndLongRowsOfThemKeepTheirOrder() throws Exception {
    run(
        rank -> {
          int count = 100_000;
          IntBuffer memory = newIntBuffer(count + 1);
          IntBuffer data = ints(IntStream.range(rank, rank + count).toArray());
          IntBuffer got = newIntBuffer(count);
          Win win = over(memory);
          win.lock(LOCK_EXCLUSIVE, right(rank), 0);
          win.put(data, count, INT, right(rank), 0, count, INT);
          win.flush(right(rank));
          win.get(got, count, INT, right(rank), 0, count, INT);
          win.flushLocal(right(rank));
          assertEquals(data, got);
          win.accumulate(data, count, INT, right(rank), 0, count, INT, SUM);
          for (int i = 1; i <= 600; i++) {
            win.accumulate(ints(i), 1, INT, right(rank), count, 1, INT, REPLACE);
          }
          win.unlock(right(rank));
          win.free();
          assertEquals(
              ints(
                  IntStream.rangeClosed(0, count)
                      .map(i -> i < count ? 2 * (i + left(rank)) : 600)
                      .toArray()),
              memory);
        });
  }

  @Test
  void anAccessWaitsForItsTargetsPost() throws Exception {
    run(
        rank -> {
          IntBuffer memory = ints(0);
          Win win = over(memory);
          for (int round = 1; round <= 3; round++) {
            IntBuffer got = ints(-1);
            win.start(only(right(rank)), 0);
            win.getAccumulate(ints(round), 1, INT, got, 1, INT, right(rank), 0, 1, INT, SUM);
            COMM_WORLD.barrier();
            memory.put(0, 100 * round);
            win.post(only(left(rank)), 0);
            if (rank == 1) {
              assertFalse(win.test());
            }
            COMM_WORLD.barrier();
            win.complete();
            if (round == 2) {
              while (!win.test()) {
                Thread.onSpinWait();
              }
            } else {
              win.waitFor();
            }
            assertEquals(List.of(100 * round, 101 * round), List.of(got.get(0), memory.get(0)));
          }
          win.start(GROUP_EMPTY, MODE_NOCHECK);
          win.post(GROUP_EMPTY, MODE_NOCHECK);
          win.complete();
          assertTrue(win.test());
          win.free();
        });
  }

  @Test
  void anExclusiveLockExcludesWritersAndReaders() throws Exception {
    run(
        rank -> {
          IntBuffer memory = ints(0, 0);
          Win win = over(memory);
          IntBuffer seen = ints(0, 0);
          for (int i = 0; i < 20; i++) {
            win.lock(LOCK_EXCLUSIVE, 0, 0);
            for (int half = 0; half < 2; half++) {
              win.rGet(seen, 1, INT, 0, half, 1, INT).waitFor();
              win.rPut(ints(seen.get(0) + 1), 1, INT, 0, half, 1, INT).waitFor();
            }
            win.unlock(0);
            win.lockAll(0);
            win.get(seen, 2, INT, 0, 0, 2, INT);
            win.unlockAll();
            assertEquals(seen.get(0), seen.get(1));
          }
          win.free();
          assertEquals(rank == 0 ? ints(60, 60) : ints(0, 0), memory);
        });
  }

  @Test
  void sharedLocksAreHeldTogetherAndFetchesAreAtomic() throws Exception {
    run(
        rank -> {
          LongBuffer memory = newLongBuffer(2).put(1, -1);
          Win win = over(memory);
          win.lock(LOCK_SHARED, 1, 0);
          COMM_WORLD.barrier();
          LongBuffer ticket = newLongBuffer(1);
          long[] taken = new long[1];
          for (int i = 0; i < 20; i++) {
            win.fetchAndOp(ticket.put(0, 1), ticket, LONG, 1, 0, SUM);
            win.flushAll();
            taken[0] |= 1L << ticket.get(0);
          }
          COMM_WORLD.allReduce(taken, 1, LONG, SUM);
          assertEquals((1L << 60) - 1, taken[0]);

          LongBuffer before = newLongBuffer(1);
          win.compareAndSwap(
              newLongBuffer(1).put(0, rank), newLongBuffer(1).put(0, -1), before, LONG, 1, 1);
          win.fetchAndOp(null, ticket, LONG, 1, 1, NO_OP);
          win.flushLocalAll();
          assertEquals(ticket.get(0) == rank ? -1 : ticket.get(0), before.get(0));
          long[] winners = new long[SIZE];
          COMM_WORLD.allGather(ticket, 1, LONG, winners, 1, LONG);
          assertEquals(1, Arrays.stream(winners).distinct().count());
          win.unlock(1);
          win.free();
        });
  }

  @Test
  void requestsCompleteAccumulationsOfRealsAndPairs() throws Exception {
    run(
        rank -> {
          DoubleBuffer reals = newDoubleBuffer(1);
          Win win = over(reals);
          DoubleBuffer before = newDoubleBuffer(1);
          win.lockAll(MODE_NOCHECK);
          Request.waitAll(
              new Request[] {
                win.rAccumulate(
                    newDoubleBuffer(1).put(0, 0.5), 1, DOUBLE, right(rank), 0, 1, DOUBLE, SUM),
                win.rGetAccumulate(
                    newDoubleBuffer(1).put(0, 7),
                    1,
                    DOUBLE,
                    before,
                    1,
                    DOUBLE,
                    right(rank),
                    0,
                    1,
                    DOUBLE,
                    MAX),
                win.rPut(before, 1, DOUBLE, PROC_NULL, 0, 1, DOUBLE)
              });
          assertEquals(0.5, before.get(0));
          win.unlockAll();
          win.free();
          assertEquals(7, reals.get(0));

          IntBuffer pair = ints(-1, -1);
          win = over(pair);
          win.fence(0);
          win.accumulate(ints(Math.min(rank, 1), rank), 1, INT2, 0, 0, 1, INT2, MAXLOC);
          win.free();
          assertEquals(rank == 0 ? ints(1, 1) : ints(-1, -1), pair);
        });
  }

  @Test
  void aLockedRankAnswersWhileItMakesNoCall() throws Exception {
    run(
        rank -> {
          IntBuffer memory = ints(0, 0);
          Win win = over(memory);
          if (rank == 0) {
            while (memory.get(0) == 0) {
              Thread.sleep(1);
              java.lang.invoke.VarHandle.fullFence();
            }
            win.sync();
            assertEquals(42, memory.get(1));
          } else if (rank == 1) {
            win.lock(LOCK_EXCLUSIVE, 0, 0);
            win.put(ints(42), 1, INT, 0, 1, 1, INT);
            win.flush(0);
            win.put(ints(1), 1, INT, 0, 0, 1, INT);
            win.unlock(0);
          }
          win.free();
        });
  }

  @Test
  void aDynamicWindowReachesOnlyWhatIsAttached() throws Exception {
    run(
        rank -> {
          Win win = new Win(INFO_NULL, COMM_WORLD);
          win.setErrhandler(ERRORS_RETURN);
          IntBuffer first = ints(0, 0);
          IntBuffer second = ints(0, 0, 0);
          win.attach(first, 2);
          win.attach(second, 3);
          assertFault(ERR_RMA_ATTACH, "overlaps", () -> win.attach(slice(second, 1), 1));
          int address = win.getAddress(second);
          assertEquals(List.of(0, 8), List.of(win.getAddress(first), address));
          win.detach(first);
          assertFault(ERR_BASE, "not attached", () -> win.detach(first));
          win.fence(0);
          win.put(ints(9), 1, INT, right(rank), 0, 1, INT);
          win.put(ints(5, 6), 2, INT, right(rank), address + 4, 2, INT);
          assertFault(
              ERR_RMA_RANGE, "rank " + right(rank) + " has no memory attached", () -> win.fence(0));
          Request beyond = win.rGet(ints(0, 0), 2, INT, right(rank), address + 8, 2, INT);
          assertFault(ERR_RMA_RANGE, "no memory attached", beyond::waitFor);
          win.fence(0);
          assertEquals(List.of(ints(0, 0), ints(0, 5, 6)), List.of(first, second));
          win.attach(first, 2);
          assertEquals(0, win.getAddress(first));
          win.free();
        });
  }

  @Test
  void anAllocatedWindowUsesTheBufferIfThatIsLongEnough() throws Exception {
    run(
        rank -> {
          IntBuffer memory = newIntBuffer(rank == 0 ? 4 : 1);
          Win win =
              new Win(
                  4,
                  1,
                  INFO_NULL,
                  COMM_WORLD,
                  memory,
                  rank == 0 ? Win.FLAVOR_PRIVATE : Win.FLAVOR_SHARED);
          IntBuffer got = ints(0);
          win.fence(0);
          win.put(ints(rank + 1), 1, INT, right(rank), 3, 1, INT);
          win.fence(0);
          win.get(got, 1, INT, rank, 3, 1, INT);
          win.free();
          assertEquals(left(rank) + 1, got.get(0));
          assertEquals(rank == 0 ? ints(0, 0, 0, 3) : ints(0), memory);
        });
  }

  @Test
  void itKeepsItsNameHintsAndAttributes() throws Exception {
    run(
        _ -> {
          Info hints = new Info();
          hints.set("no_locks", "true");
          IntBuffer memory = newIntBuffer(6);
          Win win = new Win(memory, 5, 2, hints, COMM_WORLD);
          assertEquals(ERRORS_ARE_FATAL, win.getErrhandler());
          win.setErrhandler(ERRORS_RETURN);
          win.callErrhandler(ERR_OTHER);
          assertFault(ERR_RMA_SYNC, "no_locks", () -> win.lock(LOCK_SHARED, 0, 0));
          assertFault(ERR_RMA_SYNC, "no_locks", () -> win.lockAll(0));
          assertEquals(IDENT, Group.compare(COMM_WORLD.getGroup(), win.getGroup()));
          assertEquals(
              Arrays.asList(20, 8, java.lang.foreign.MemorySegment.ofBuffer(memory).address()),
              Arrays.asList(
                  win.getAttr(WIN_SIZE), win.getAttr(WIN_DISP_UNIT), win.getAttr(WIN_BASE)));
          assertEquals("", win.getName());
          win.setName("halo");
          assertEquals("halo", win.getName());
          Info more = new Info();
          more.set("same_size", "true");
          win.setInfo(more);
          assertEquals(
              "true true", win.getInfo().get("no_locks") + " " + win.getInfo().get("same_size"));
          int key = Win.createKeyval();
          win.setAttr(key, "kept");
          assertEquals("kept", win.getAttr(key));
          win.deleteAttr(key);
          assertNull(win.getAttr(key));
          Win.freeKeyval(key);
          assertFault(ERR_KEYVAL, "freed", () -> win.getAttr(key));
          win.free();
          assertFault(ERR_WIN, "freed", () -> win.fence(0));
        });
  }

  @Test
  void badAccessesAreRefusedAndChangeNothing() throws Exception {
    run(
        rank -> {
          IntBuffer memory = ints(0, 0);
          IntBuffer data = ints(1, 2, 3);
          assertFault(ERR_SIZE, "-1", () -> new Win(memory, -1, 1, INFO_NULL, COMM_WORLD));
          assertFault(ERR_DISP, "positive", () -> new Win(memory, 1, 0, INFO_NULL, COMM_WORLD));
          assertFault(ERR_BUFFER, "read-only", () -> over(memory.asReadOnlyBuffer()));
          assertFault(
              ERR_RMA_FLAVOR, "not 7", () -> new Win(1, 1, INFO_NULL, COMM_WORLD, memory, 7));
          Win win = new Win(memory, 8, 1, INFO_NULL, COMM_WORLD);
          win.setErrhandler(ERRORS_RETURN);
          assertFault(ERR_RMA_FLAVOR, "dynamic", () -> win.attach(data, 1));
          win.fence(0);
          assertFault(
              ERR_RMA_RANGE,
              "bytes 4 to 12, but the window of rank 1 has 8",
              () -> win.put(data, 2, INT, 1, 1, 2, INT));
          assertFault(ERR_DISP, "negative", () -> win.put(data, 1, INT, 1, -1, 1, INT));
          assertFault(ERR_RANK, "0 to 2", () -> win.put(data, 1, INT, 3, 0, 1, INT));
          assertFault(
              ERR_TRUNCATE, "8 bytes into room for 4", () -> win.get(data, 1, INT, 1, 0, 2, INT));
          assertFault(ERR_BUFFER, "has 12", () -> win.put(data, 4, INT, 1, 0, 4, INT));
          assertFault(ERR_COUNT, "negative", () -> win.get(data, 1, INT, 1, 0, -1, INT));
          assertFault(
              ERR_TYPE, "MPI.FLOAT", () -> win.accumulate(data, 1, FLOAT, 1, 0, 1, INT, SUM));
          assertFault(ERR_OP, "MINLOC", () -> win.accumulate(data, 1, INT, 1, 0, 1, INT, MINLOC));
          assertFault(ERR_OP, "NO_OP", () -> win.accumulate(data, 1, INT, 1, 0, 1, INT, NO_OP));
          assertFault(
              ERR_OP,
              "predefined",
              () -> win.accumulate(data, 1, INT, 1, 0, 1, INT, new Op(new Custom(), true)));
          win.free();
          assertEquals(ints(0, 0), memory);
        });
  }

  @Test
  void callsOutsideTheirEpochsAreRefused() throws Exception {
    run(
        rank -> {
          Win win = over(ints(0));
          assertFault(ERR_RMA_SYNC, "needs a fence", () -> win.put(ints(1), 1, INT, 0, 0, 1, INT));
          assertFault(ERR_RMA_SYNC, "no start", win::complete);
          assertFault(ERR_RMA_SYNC, "no post", win::waitFor);
          assertFault(ERR_RMA_SYNC, "not locked", () -> win.unlock(0));
          assertFault(ERR_RMA_SYNC, "no rank is locked", win::flushAll);
          assertFault(ERR_RMA_SYNC, "no lockAll", win::unlockAll);
          assertFault(ERR_LOCKTYPE, "not 9", () -> win.lock(9, 0, 0));
          assertFault(ERR_ASSERT, "assertion 1", () -> win.fence(MODE_NOCHECK));
          win.lock(LOCK_SHARED, rank, 0);
          assertFault(ERR_RMA_SYNC, "locked already", () -> win.lock(LOCK_SHARED, rank, 0));
          assertFault(
              ERR_RMA_SYNC,
              "needs a fence",
              () -> win.put(ints(1), 1, INT, right(rank), 0, 1, INT));
          assertFault(ERR_RMA_SYNC, "not been ended", () -> win.fence(0));
          assertFault(ERR_RMA_SYNC, "not been ended", win::free);
          win.unlock(rank);
          win.fence(MODE_NOSUCCEED);
          assertFault(ERR_RMA_SYNC, "needs a fence", () -> win.get(ints(1), 1, INT, 0, 0, 1, INT));
          win.free();

          Win own = new Win(null, 0, 1, INFO_NULL, COMM_SELF);
          own.setErrhandler(ERRORS_RETURN);
          assertFault(ERR_GROUP, "lacks", () -> own.post(only(right(rank)), 0));
          own.free();
        });
  }

  @Test
  void threadsShareAnEpoch() throws Exception {
    run(
        rank -> {
          IntBuffer memory = ints(0);
          Win win = over(memory);
          win.lockAll(0);
          try (ExecutorService threads = Executors.newFixedThreadPool(3)) {
            Callable<Integer> adding =
                () -> {
                  IntBuffer before = ints(-1);
                  for (int i = 0; i < 30; i++) {
                    win.fetchAndOp(ints(1), before, INT, right(rank), 0, SUM);
                    win.flush(right(rank));
                  }
                  return before.get(0);
                };
            int last = 0;
            for (Future<Integer> result : threads.invokeAll(List.of(adding, adding, adding))) {
              last = Math.max(last, result.get());
            }
            assertEquals(89, last);
          }
          win.unlockAll();
          win.free();
          assertEquals(90, memory.get(0));
        });
  }
}
