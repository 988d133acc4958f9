package mpi;

import static mpi.Expect.fails;
import static mpi.MPI.COMM_SELF;
import static mpi.MPI.COMM_WORLD;
import static mpi.MPI.INT;
import static mpi.MPI.OBJECT;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.mpi.Ranks;
import io.weft.mpi.Ranks.Setup;
import java.io.Serializable;
import java.net.URI;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ObjectsTest {
  private record Particle(String name) implements Serializable {}

  private static Status pass(Object[] out, Object[] in) {
    return COMM_SELF.Sendrecv(out, 0, out.length, OBJECT, 0, 0, in, 0, in.length, OBJECT, 0, 0);
  }

  @Test
  void objectsArriveAsCopiesAndAProbeCountsThem() throws Exception {
    Ranks.run(
        2,
        rank -> {
          for (int length : new int[] {1, 200_000}) {
            if (rank == 0) {
              Particle shared = new Particle("p".repeat(length));
              COMM_WORLD.Send(
                  new Object[] {"skipped", shared, null, shared, new HashMap<>(Map.of(1, "one"))},
                  1,
                  4,
                  OBJECT,
                  1,
                  0);
            } else {
              assertEquals(4, COMM_WORLD.Probe(0, 0).Get_count(OBJECT));
              Object[] got = new Object[7];
              assertEquals(4, COMM_WORLD.Irecv(got, 2, 5, OBJECT, 0, 0).Wait().Get_count(OBJECT));
              assertEquals(length, ((Particle) got[2]).name().length());
              assertEquals(
                  Arrays.asList(null, null, got[2], null, got[2], Map.of(1, "one"), null),
                  Arrays.asList(got));
            }
          }
        });
  }

  private static final class Link implements Serializable {
    private static final long serialVersionUID = 1;

    Link next;

    static Object[] chain(int length) {
      Link first = null;
      for (int i = 0; i < length; i++) {
        Link link = new Link();
        link.next = first;
        first = link;
      }
      return new Object[] {first};
    }
  }

  @Test
  void objectsNestAThousandDeepEvenFromASmallStack() throws Exception {
    Ranks.run(
        2,
        _ -> {
          Object[] got = new Object[1];
          FutureTask<Status> call = new FutureTask<>(() -> pass(Link.chain(1000), got));
          Thread.ofPlatform().stackSize(256 * 1024).start(call);
          call.get();
          assertEquals(
              1000, Stream.iterate((Link) got[0], link -> link != null, link -> link.next).count());
          for (int length : new int[] {1001, 500_000}) {
            String refusal = fails(MPI.ERR_TYPE, () -> pass(Link.chain(length), got));
            assertTrue(refusal.contains("nested more than 1000 deep"), refusal);
          }
        });
  }

  @Test
  void rowsOfAMatrixGoByDerivedTypeAndPacked() throws Exception {
    Ranks.run(
        2,
        _ -> {
          int[][] rows = {{1}, {2, 2}, {3, 3, 3}};
          byte[] packed = new byte[500];
          int end = COMM_SELF.Pack(rows, 0, 1, Datatype.Vector(2, 1, 2, OBJECT), packed, 0);
          int[][] got = new int[2][];
          assertEquals(end, COMM_SELF.Unpack(packed, 0, got, 0, 2, OBJECT));
          assertArrayEquals(new int[][] {{1}, {3, 3, 3}}, got);
        });
  }

  @Test
  void whatCannotTravelIsNamed() throws Exception {
    Ranks.run(
        2,
        _ -> {
          assertTrue(
              fails(MPI.ERR_TYPE, () -> pass(new Object[] {new Object()}, new Object[1]))
                  .contains("NotSerializable"));
          fails(MPI.ERR_TYPE, () -> pass(new Object[] {1}, new String[1]));
          fails(MPI.ERR_TRUNCATE, () -> pass(new Object[2], new Object[1]));
          fails(MPI.ERR_BUFFER, () -> COMM_SELF.Send(new int[1], 0, 1, OBJECT, 0, 0));
          fails(
              MPI.ERR_TYPE,
              () ->
                  COMM_SELF.Sendrecv(
                      new int[5], 0, 5, INT, 0, 0, new Object[1], 0, 1, OBJECT, 0, 0));
          String refusal =
              fails(
                  MPI.ERR_TYPE,
                  () -> pass(new Object[] {List.of(URI.create("a:b"))}, new Object[1]));
          assertTrue(
              refusal.contains("java.net.URI is not allowed; name it in WEFT_MPI_OBJECTS"),
              refusal);
        });
  }

  @Test
  void aGadgetIsRejectedEvenAmongTheProgramsOwnClasses() throws Exception {
    Ranks.run(
        2,
        _ -> {
          Object[] gadget = {new bsh.StandIn()};
          String refusal = fails(MPI.ERR_TYPE, () -> pass(gadget, new Object[1]));
          assertTrue(refusal.contains("bsh.StandIn is not allowed"), refusal);
        });
  }

  @Test
  void theVariableAllowsAndRejectsClasses() throws Exception {
    try (Ranks ranks =
        new Ranks(Setup.of(1).with("WEFT_MPI_OBJECTS", "java.net.URI;!java.util.HashSet"))) {
      ranks.run(
          _ -> {
            Object[] got = new Object[1];
            pass(new Object[] {URI.create("a:b")}, got);
            assertEquals(URI.create("a:b"), got[0]);
            assertTrue(
                fails(MPI.ERR_TYPE, () -> pass(new Object[] {new HashSet<>()}, got))
                    .contains("rejects java.util.HashSet"));
          });
    }
  }

  @Test
  void concurrentCollectionsTravelWithTheirLocks() throws Exception {
    Ranks.run(
        2,
        _ -> {
          Object[] got = new Object[1];
          pass(new Object[] {new ConcurrentHashMap<>(Map.of(1, 2))}, got);
          assertEquals(Map.of(1, 2), got[0]);
        });
  }
}
