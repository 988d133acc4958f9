package mpi;

import static mpi.Expect.fails;
import static mpi.Expect.ints;
import static mpi.MPI.BYTE;
import static mpi.MPI.COMM_SELF;
import static mpi.MPI.COMM_WORLD;
import static mpi.MPI.DOUBLE;
import static mpi.MPI.INT;
import static mpi.MPI.UNDEFINED;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.mpi.Ranks;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class DatatypesTest {
  private static final int SPAN = 4000;

  /** Checks which elements of an array of ints some items take, and that they get back there. */
  private static void takes(Datatype type, int offset, int count, int... indexes) {
    type.Commit();
    int[] got = new int[indexes.length];
    Status status =
        COMM_SELF.Sendrecv(
            IntStream.range(0, SPAN).toArray(),
            offset,
            count,
            type,
            0,
            0,
            got,
            0,
            got.length,
            INT,
            0,
            0);
    assertArrayEquals(indexes, got);
    assertEquals(indexes.length, status.getCount(INT));
    int[] spread = new int[SPAN];
    int[] expected = new int[SPAN];
    IntStream.of(indexes).forEach(index -> expected[index] = index);
    COMM_SELF.Sendrecv(got, 0, got.length, INT, 0, 0, spread, offset, count, type, 0, 0);
    assertArrayEquals(expected, spread);
  }

  private static List<Integer> measures(Datatype type) {
    return List.of(
        type.getSize(), type.getLb(), type.getExtent(), type.getTrueLb(), type.getTrueExtent());
  }

  @Test
  void eachConstructorLaysOutItsElements() throws Exception {
    Ranks.run(
        2,
        _ -> {
          int[] lengths = {2, 0, 1};
          takes(Datatype.createContiguous(2, INT), 0, 2, 0, 1, 2, 3);
          takes(Datatype.createVector(2, 2, 3, INT), 0, 2, 0, 1, 3, 4, 5, 6, 8, 9);
          takes(Datatype.createVector(3, 1, -2, INT), 4, 1, 4, 2, 0);
          takes(Datatype.createHVector(2, 1, 12, INT), 0, 1, 0, 3);
          takes(Datatype.createIndexed(lengths, new int[] {4, 9, 1}, INT), 0, 2, 4, 5, 1, 9, 10, 6);
          takes(Datatype.createHIndexed(lengths, new int[] {16, 0, 4}, INT), 0, 1, 4, 5, 1);
          takes(
              Datatype.createStruct(
                  new int[] {1, 1}, new int[] {0, 8}, new Datatype[] {INT, MPI.INT2}),
              0,
              2,
              0,
              2,
              3,
              4,
              6,
              7);
          takes(
              Datatype.createResized(Datatype.createVector(2, 1, 3, INT), 0, 4),
              0,
              3,
              0,
              3,
              1,
              4,
              2,
              5);

          Datatype pair = Datatype.Contiguous(2, INT);
          takes(Datatype.Vector(2, 1, 2, pair), 1, 1, 1, 2, 5, 6);
          takes(Datatype.Hvector(2, 1, 3, pair), 1, 1, 1, 2, 4, 5);
          takes(Datatype.Indexed(new int[] {1, 1}, new int[] {3, 0}, pair), 0, 1, 6, 7, 0, 1);
          takes(Datatype.Hindexed(new int[] {1, 1}, new int[] {3, 0}, pair), 0, 1, 3, 4, 0, 1);
          Datatype marked =
              Datatype.Struct(
                  new int[] {1, 1, 1}, new int[] {-1, 1, 4}, new Datatype[] {MPI.LB, pair, MPI.UB});
          takes(marked, 0, 2, 1, 2, 6, 7);
          assertEquals(
              List.of(2, -1, 4, 5),
              List.of(marked.Size(), marked.Lb(), marked.Ub(), marked.Extent()));
          fails(
              MPI.ERR_TYPE,
              () ->
                  Datatype.Struct(
                      new int[] {1, 1}, new int[] {0, 2}, new Datatype[] {INT, DOUBLE}));
          fails(MPI.ERR_COUNT, () -> Datatype.createContiguous(-1, INT));
          fails(MPI.ERR_ARG, () -> Datatype.createIndexed(lengths, new int[1], INT));
        });
  }

  @Test
  void nestedTypesAgreeWithAListOfTheirElements() throws Exception {
    Ranks.run(
        2,
        rank -> {
          Random random = new Random(rank);
          for (int trial = 0; trial < 150; trial++) {
            Datatype type = INT;
            int[] places = {0};
            for (int depth = random.nextInt(4); depth >= 0; depth--) {
              int blocks = 1 + random.nextInt(3);
              int length = 1 + random.nextInt(2);
              int stride = random.nextInt(5) - 2;
              boolean vector = random.nextBoolean();
              int[] starts =
                  IntStream.range(0, blocks)
                      .map(i -> vector ? i * stride : random.nextInt(5) - 2)
                      .toArray();
              int[] lengths = IntStream.range(0, blocks).map(_ -> length).toArray();
              type =
                  vector
                      ? Datatype.createVector(blocks, length, stride, type)
                      : Datatype.createIndexed(lengths, starts, type);
              places =
                  repeated(
                      places,
                      IntStream.of(starts)
                          .flatMap(start -> IntStream.range(start, start + length)));
            }
            assertEquals(
                List.of(places.length, extent(places)), List.of(type.getSize(), type.getExtent()));
            takes(
                type,
                SPAN / 2,
                2,
                IntStream.of(repeated(places, IntStream.of(0, 1)))
                    .map(place -> place + SPAN / 2)
                    .toArray());
          }
        });
  }

  private static int extent(int[] places) {
    return IntStream.of(places).max().orElseThrow() - IntStream.of(places).min().orElseThrow() + 1;
  }

  private static int[] repeated(int[] places, IntStream items) {
    int extent = extent(places);
    return items
        .flatMap(item -> IntStream.of(places).map(place -> place + item * extent))
        .toArray();
  }

  @Test
  void measuresAreInElementsAndAStructsInBytesWithItsPadding() throws Exception {
    Ranks.run(
        2,
        _ -> {
          assertEquals(List.of(1, 0, 1, 0, 1), measures(DOUBLE));
          assertEquals(List.of(2, 0, 2, 0, 2), measures(MPI.DOUBLE_COMPLEX));
          assertEquals(List.of(12, 0, 16, 0, 12), measures(MPI.DOUBLE_INT));
          assertEquals(List.of(6, 0, 8, 0, 8), measures(MPI.SHORT_INT));
          Datatype spaced = Datatype.createIndexed(new int[] {1, 2}, new int[] {2, 5}, DOUBLE);
          assertEquals(List.of(3, 2, 5, 2, 5), measures(spaced));
          assertEquals(List.of(3, -1, 10, 2, 5), measures(Datatype.createResized(spaced, -8, 80)));
          assertEquals(
              List.of(9, 0, 16, 0, 9),
              measures(
                  Datatype.createStruct(
                      new int[] {1, 1}, new int[] {0, 8}, new Datatype[] {DOUBLE, BYTE})));
          assertEquals(List.of(0, 0, 0, 0, 0), measures(Datatype.createContiguous(0, INT)));
        });
  }

  @Test
  void aTypeHasANameAndAttributesAndOutlivesItsParts() throws Exception {
    Ranks.run(
        2,
        _ -> {
          Datatype pair = Datatype.createContiguous(2, INT);
          assertEquals(List.of("MPI_INT", ""), List.of(INT.getName(), pair.getName()));
          pair.setName("pair");
          assertEquals("pair", pair.getName());
          int key = Datatype.createKeyval();
          pair.setAttr(key, "value");
          Datatype copy = pair.clone();
          pair.deleteAttr(key);
          assertNull(pair.getAttr(key));
          assertEquals("value", copy.dup().getAttr(key));
          Datatype.freeKeyval(key);
          fails(MPI.ERR_KEYVAL, () -> copy.setAttr(key, "value"));
          pair.Free();
          assertTrue(pair.isNull());
          fails(MPI.ERR_TYPE, pair::commit);
          fails(MPI.ERR_TYPE, INT::free);
          takes(copy, 3, 1, 3, 4);
        });
  }

  @Test
  void aStatusCountsItemsAndElements() throws Exception {
    Ranks.run(
        2,
        _ -> {
          Datatype spaced = Datatype.Vector(2, 1, 2, INT);
          int[] got = new int[6];
          Status status =
              COMM_SELF.sendRecv(new int[] {1, 2, 3}, 3, INT, 0, 0, got, 2, spaced, 0, 0);
          assertArrayEquals(new int[] {1, 0, 2, 3, 0, 0}, got);
          assertEquals(
              List.of(UNDEFINED, 3, 3, 12),
              List.of(
                  status.getCount(spaced),
                  status.getElements(spaced),
                  status.Get_elements(spaced),
                  status.getCount(BYTE)));
          status.setElements(spaced, 4);
          assertEquals(2, status.getCount(spaced));
          Count many = new Count(0);
          many.setCount(1L << 33);
          status.setElementsX(INT, many);
          assertEquals(many, status.getElementsX(spaced));
          assertEquals(1L << 35, status.getElementsX(BYTE).getCount());
          assertTrue(many.compareTo(new Count(1)) > 0);
          assertEquals(UNDEFINED, status.getElements(INT));
          status.setCancelled(true);
          assertTrue(status.isCancelled());
        });
  }

  @Test
  void packedItemsTravelAndUnpackInOrder() throws Exception {
    Ranks.run(
        2,
        rank -> {
          Datatype spaced = Datatype.Vector(2, 1, 2, INT);
          assertEquals(
              List.of(8, 24),
              List.of(COMM_WORLD.packSize(1, spaced), COMM_WORLD.Pack_size(3, DOUBLE)));
          byte[] packed = new byte[17];
          assertEquals(1, COMM_WORLD.pack(new boolean[] {true}, 1, MPI.BOOLEAN, packed, 0));
          assertEquals(9, COMM_WORLD.pack(ints(rank, -1, 5), 1, spaced, packed, 1));
          assertEquals(17, COMM_WORLD.Pack(new double[] {0, 2.5}, 1, 1, DOUBLE, packed, 9));
          fails(MPI.ERR_TRUNCATE, () -> COMM_WORLD.pack(new int[1], 1, INT, packed, 14));
          COMM_WORLD.sendRecvReplace(packed, 17, MPI.PACKED, 1 - rank, 0, 1 - rank, 0);
          boolean[] flag = new boolean[1];
          int[] numbers = new int[3];
          double[] real = new double[1];
          assertEquals(1, COMM_WORLD.unpack(packed, 0, flag, 1, MPI.BOOLEAN));
          assertEquals(9, COMM_WORLD.Unpack(packed, 1, numbers, 1, 2, INT));
          assertEquals(17, COMM_WORLD.unpack(packed, 9, real, 1, DOUBLE));
          fails(MPI.ERR_TRUNCATE, () -> COMM_WORLD.unpack(packed, 10, real, 1, DOUBLE));
          assertEquals(List.of(true, 2.5), List.of(flag[0], real[0]));
          assertArrayEquals(new int[] {0, 1 - rank, 5}, numbers);
        });
  }
}
