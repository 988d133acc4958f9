package mpi;

import static mpi.Expect.fails;
import static mpi.Expect.ints;
import static mpi.Expect.meet;
import static mpi.MPI.ANY_SOURCE;
import static mpi.MPI.COMM_SELF;
import static mpi.MPI.COMM_WORLD;
import static mpi.MPI.INT;
import static mpi.MPI.PROC_NULL;
import static mpi.MPI.UNDEFINED;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.mpi.Ranks;
import io.weft.mpi.Ranks.Setup;
import java.nio.IntBuffer;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class CommunicatorsTest {
  /** Checks who the ranks are, by a message from each, and frees the communicator. */
  private static void reaches(Comm comm, int... worldRanks) {
    int[] got = new int[worldRanks.length];
    Request[] receives = new Request[got.length];
    for (int rank = 0; rank < got.length; rank++) {
      receives[rank] = comm.Irecv(got, rank, 1, INT, rank, 0);
      comm.send(new int[] {COMM_WORLD.getRank()}, 1, INT, rank, 0);
    }
    Request.waitAll(receives);
    assertArrayEquals(worldRanks, got);
    assertEquals(got.length, comm instanceof Intercomm both ? both.getRemoteSize() : comm.Size());
    assertSame(MPI.ERRORS_RETURN, comm.getErrhandler());
    comm.Free();
    assertTrue(comm.isNull() && comm.Is_null());
    fails(MPI.ERR_COMM, comm::getRank);
  }

  @Test
  void aDuplicateHasTheSameRanksAndMessagesOfItsOwn() throws Exception {
    Ranks.run(
        3,
        rank -> {
          Request stray = COMM_WORLD.iRecv(ints(0), 1, INT, ANY_SOURCE, 0);
          Intracomm later = COMM_WORLD.iDup();
          Intracomm now = COMM_WORLD.dup();
          later.getRequest().waitFor();
          assertEquals(rank, later.Rank());
          assertEquals(MPI.IDENT, Comm.compare(now, now));
          assertEquals(MPI.CONGRUENT, Comm.Compare(now, later));
          assertEquals(MPI.UNEQUAL, Comm.compare(now, COMM_SELF));
          assertFalse(now.isInter() || now.Test_inter());
          reaches(later, 0, 1, 2);
          reaches(now, 0, 1, 2);
          reaches(COMM_WORLD.clone(), 0, 1, 2);
          stray.cancel();
          assertTrue(stray.waitStatus().isCancelled());
          Intracomm last = COMM_WORLD.dup();
          last.disconnect();
          assertTrue(last.isNull());
          fails(MPI.ERR_COMM, COMM_WORLD::free);
        });
  }

  @Test
  void aSplitOrdersByKeyAndThenByRank() throws Exception {
    Ranks.run(
        5,
        rank -> {
          Intracomm reversed = COMM_WORLD.split(0, -rank);
          assertEquals(MPI.SIMILAR, Comm.compare(reversed, COMM_WORLD));
          reaches(
              reversed.Split(rank % 2, 0), rank % 2 == 0 ? new int[] {4, 2, 0} : new int[] {3, 1});
          Intracomm most = COMM_WORLD.split(rank == 1 ? UNDEFINED : 9, rank / 3 == 0 ? 1 : 0);
          assertEquals(rank == 1, most.isNull());
          if (rank != 1) {
            reaches(most, 3, 4, 0, 2);
          }
          assertNull(COMM_WORLD.Split(UNDEFINED, 0));
          fails(MPI.ERR_ARG, () -> COMM_WORLD.split(-5, 0));
          reaches(reversed, 4, 3, 2, 1, 0);
        });
  }

  @Test
  void aSplitByTypeFollowsTheHosts() throws Exception {
    Ranks.run(
        Setup.at("local/one", "local/two", "local/one"),
        rank -> {
          reaches(
              COMM_WORLD.splitType(Comm.TYPE_SHARED, -rank, MPI.INFO_NULL),
              rank == 1 ? new int[] {1} : new int[] {2, 0});
          assertTrue(COMM_WORLD.splitType(UNDEFINED, 0, MPI.INFO_NULL).isNull());
          assertEquals(rank == 1 ? "two" : "one", MPI.getProcessorName());
          assertEquals(MPI.getProcessorName(), MPI.Get_processor_name());
        });
  }

  @Test
  void aGroupBecomesACommunicator() throws Exception {
    Ranks.run(
        5,
        rank -> {
          int[] own = rank % 2 == 0 ? new int[] {2, 4, 0} : new int[] {3, 1};
          reaches(COMM_WORLD.create(COMM_WORLD.getGroup().incl(own)), own);
          Group pair = COMM_WORLD.getGroup().incl(new int[] {3, 0});
          Intracomm old = COMM_WORLD.Create(pair);
          assertNull(COMM_WORLD.Creat(MPI.GROUP_EMPTY));
          if (pair.getRank() == UNDEFINED) {
            assertNull(old);
          } else {
            reaches(old, 3, 0);
            reaches(COMM_WORLD.createGroup(pair, 4), 3, 0);
          }
          fails(MPI.ERR_GROUP, () -> COMM_SELF.create(pair));
        });
  }

  @Test
  void anIntercommunicatorReachesTheOtherGroupAndMerges() throws Exception {
    Ranks.run(
        5,
        rank -> {
          boolean even = rank % 2 == 0;
          int[] others = even ? new int[] {1, 3} : new int[] {0, 2, 4};
          Intracomm half = COMM_WORLD.split(rank % 2, 0);
          Intercomm both = COMM_WORLD.createIntercomm(half, 1, even ? 3 : 2, 7);
          assertTrue(both.isInter() && both.Test_inter());
          assertEquals(
              List.of(rank / 2, 5 - others.length, others.length),
              List.of(both.getRank(), both.getSize(), both.Remote_size()));
          Group remote = COMM_WORLD.getGroup().incl(others);
          assertEquals(MPI.IDENT, Group.compare(remote, both.getRemoteGroup()));
          assertEquals(MPI.IDENT, Group.compare(remote, both.Remote_group()));
          assertEquals(MPI.IDENT, Group.compare(half.getGroup(), both.getGroup()));
          assertEquals(MPI.UNEQUAL, Comm.compare(half, both));
          reaches(both.merge(even), 1, 3, 0, 2, 4);
          reaches(both.Merge(!even), 0, 2, 4, 1, 3);
          Intracomm tied = both.merge(true);
          reaches(
              tied,
              Group.translateRanks(
                  tied.getGroup(), new int[] {0, 1, 2, 3, 4}, COMM_WORLD.getGroup()));
          Intercomm later = both.iDup();
          later.getRequest().waitFor();
          assertEquals(MPI.CONGRUENT, Comm.compare(later, both));
          for (Intercomm each :
              List.of(later, both.clone(), both.dupWithInfo(MPI.INFO_NULL), both)) {
            reaches(each, others);
          }
          reaches(COMM_WORLD.Create_intercomm(half, 0, even ? 1 : 0, 7), others);
          assertTrue(Intercomm.getParent().isNull());
        });
  }

  @Test
  void aReceiveOutlivesItsCommunicator() throws Exception {
    Ranks.run(
        2,
        rank -> {
          Intracomm comm = COMM_WORLD.dup();
          if (rank == 0) {
            IntBuffer got = ints(0);
            Request receive = comm.iRecv(got, 1, INT, 1, 0);
            comm.free();
            meet();
            receive.waitFor();
            assertEquals(6, got.get(0));
          } else {
            meet();
            comm.sSend(new int[] {6}, 1, INT, 0, 0);
            comm.free();
          }
        });
  }

  @Test
  void attributesAreCopiesThatADuplicateInherits() throws Exception {
    Ranks.run(
        2,
        _ -> {
          int key = Comm.createKeyval();
          Intracomm comm = COMM_SELF.dup();
          assertNull(comm.getAttr(key));
          int[] value = {1};
          comm.setAttr(key, value);
          value[0] = 2;
          Intracomm copy = comm.dup();
          comm.deleteAttr(key);
          assertNull(comm.getAttr(key));
          assertArrayEquals(new int[] {1}, (int[]) copy.getAttr(key));
          assertNull(copy.split(0, 0).getAttr(key));
          copy.Attr_delete(key);
          assertNull(copy.Attr_get(key));
          copy.setAttr(key, 3);
          Comm.freeKeyval(key);
          assertEquals(3, copy.getAttr(key));
          fails(MPI.ERR_KEYVAL, () -> comm.getAttr(key));
          fails(MPI.ERR_KEYVAL, () -> comm.setAttr(key, 1));
          fails(MPI.ERR_KEYVAL, () -> comm.setAttr(MPI.TAG_UB, 1));
          fails(MPI.ERR_KEYVAL, () -> comm.getAttr(Datatype.createKeyval()));

          assertEquals(
              List.of(Integer.MAX_VALUE, PROC_NULL, ANY_SOURCE, false, 0, 2, MPI.ERR_LASTCODE),
              IntStream.of(
                      MPI.TAG_UB,
                      MPI.HOST,
                      MPI.IO,
                      MPI.WTIME_IS_GLOBAL,
                      MPI.APPNUM,
                      MPI.UNIVERSE_SIZE,
                      MPI.LASTUSEDCODE)
                  .mapToObj(COMM_WORLD::getAttr)
                  .toList());
          assertEquals(Integer.MAX_VALUE, COMM_WORLD.Attr_get(MPI.TAG_UB));
          assertEquals(0, COMM_WORLD.Attr_get(MPI.WTIME_IS_GLOBAL));
        });
  }

  @Test
  void namesAndHintsAreKept() throws Exception {
    Ranks.run(
        2,
        _ -> {
          assertEquals(
              List.of("MPI_COMM_WORLD", "MPI_COMM_SELF"),
              List.of(COMM_WORLD.getName(), COMM_SELF.getName()));
          Info hints = new Info();
          hints.set("colour", "red");
          Intracomm comm = COMM_WORLD.dupWithInfo(hints);
          hints.set("colour", "blue");
          assertEquals("red", comm.getInfo().get("colour"));
          comm.setInfo(hints);
          assertEquals("blue", comm.getInfo().get("colour"));
          assertEquals("", comm.getName());
          comm.setName("n".repeat(100));
          assertEquals("n".repeat(MPI.MAX_OBJECT_NAME - 1), comm.getName());
          reaches(comm, 0, 1);
        });
  }

  /** Without eager messages, a rank has no receive under way while its vote is only offered. */
  @Test
  void aDuplicateThatIsUnderWayOutlivesItsParent() throws Exception {
    Ranks.run(
        Ranks.Setup.of(2).with("WEFT_MPI_EAGER", "0"),
        rank -> {
          Intracomm parent = COMM_WORLD.dup();
          if (rank == 0) {
            meet();
          }
          Intracomm copy = parent.iDup();
          parent.free();
          if (rank == 1) {
            meet();
          }
          copy.getRequest().waitFor();
          int[] sum = {1};
          copy.allReduce(sum, 1, INT, MPI.SUM);
          assertEquals(2, sum[0]);
        });
  }
}
