package mpi;

import static mpi.MPI.*;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import io.weft.mpi.Ranks;
import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.function.Consumer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The collectives of mpiJava 1.2 among three ranks, with offsets, on longs and on objects. */
class OlderCollectivesTest {
  /** Makes buffers of one kind. A 0 stands for an element that nobody writes. */
  private record Kind(boolean objects) {
    Datatype type() {
      return objects ? OBJECT : LONG;
    }

    Object of(long... values) {
      return objects
          ? Arrays.stream(values).mapToObj(Long::toString).toArray(String[]::new)
          : values;
    }

    /** Writes the digits of its operands one after the other. */
    Op joining() {
      return new Op(
          new User_function() {
            @Override
            public void Call(
                Object in, int inOffset, Object inOut, int offset, int count, Datatype type) {
              for (int i = 0; i < count; i++) {
                String both = "" + Array.get(in, inOffset + i) + Array.get(inOut, offset + i);
                Array.set(inOut, offset + i, objects ? (Object) both : (Object) Long.valueOf(both));
              }
            }
          },
          false);
    }

    /** Checks what a call leaves in a buffer of zeros. */
    void assertGets(Consumer<Object> call, long... expected) {
      Object got = of(new long[expected.length]);
      call.accept(got);
      assertArrayEquals(new Object[] {of(expected)}, new Object[] {got});
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void dataMovesFromAndToOffsets(boolean objects) throws Exception {
    Ranks.run(
        3,
        _ -> {
          Kind kind = new Kind(objects);
          Datatype type = kind.type();
          Intracomm comm = COMM_WORLD;
          int me = comm.Rank();
          long mine = 10L * (me + 1);
          Object own = kind.of(0, mine + 1, mine + 2, mine + 3);
          int[] counts = {1, 0, 2};
          int[] places = {2, 0, 0};
          comm.Barrier();
          kind.assertGets(
              got -> comm.Bcast(me == 1 ? own : got, me == 1 ? 2 : 1, 2, type, 1),
              me == 1 ? new long[3] : new long[] {0, 22, 23});
          kind.assertGets(
              got -> comm.Gather(own, 2, 1, type, got, 1, 1, type, 1),
              me == 1 ? new long[] {0, 12, 22, 32} : new long[4]);
          kind.assertGets(
              got -> comm.Gatherv(own, 1, counts[me], type, got, 1, counts, places, type, 1),
              me == 1 ? new long[] {0, 31, 32, 11} : new long[4]);
          kind.assertGets(got -> comm.Scatter(own, 1, 1, type, got, 1, 1, type, 2), 0, 31 + me);
          kind.assertGets(
              got -> comm.Scatterv(own, 1, counts, places, type, got, 1, counts[me], type, 0),
              new long[][] {{0, 13, 0}, {0, 0, 0}, {0, 11, 12}}[me]);
          kind.assertGets(got -> comm.Allgather(own, 2, 1, type, got, 1, 1, type), 0, 12, 22, 32);
          kind.assertGets(
              got -> comm.Allgatherv(own, 1, counts[me], type, got, 1, counts, places, type),
              0,
              31,
              32,
              11);
          kind.assertGets(
              got -> comm.Alltoall(own, 1, 1, type, got, 1, 1, type), 0, 11 + me, 21 + me, 31 + me);
          int[] ones = {1, 1, 1};
          int[] falling = {2, 1, 0};
          kind.assertGets(
              got -> comm.Alltoallv(own, 1, ones, falling, type, got, 1, ones, falling, type),
              0,
              33 - me,
              23 - me,
              13 - me);
        });
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void reductionsKeepTheOrderOfTheRanks(boolean objects) throws Exception {
    Ranks.run(
        3,
        _ -> {
          Kind kind = new Kind(objects);
          Datatype type = kind.type();
          Op op = kind.joining();
          Intracomm comm = COMM_WORLD;
          int me = comm.Rank();
          Object own = kind.of(0, me + 1, me + 4, me + 7);
          kind.assertGets(
              got -> comm.Reduce(own, 2, got, 1, 2, type, op, 1),
              me == 1 ? new long[] {0, 456, 789} : new long[3]);
          kind.assertGets(got -> comm.Allreduce(own, 2, got, 1, 2, type, op), 0, 456, 789);
          kind.assertGets(
              got -> comm.Scan(own, 1, got, 1, 1, type, op), 0, new long[] {1, 12, 123}[me]);
          kind.assertGets(
              got -> comm.Reduce_scatter(own, 1, got, 1, new int[] {1, 0, 2}, type, op),
              new long[][] {{0, 123, 0}, {0, 0, 0}, {0, 456, 789}}[me]);
          assertArrayEquals(new Object[] {kind.of(0, me + 1, me + 4, me + 7)}, new Object[] {own});
        });
  }
}
