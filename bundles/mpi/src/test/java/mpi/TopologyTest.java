package mpi;

import static mpi.CollectiveCallsTest.assertFault;
import static mpi.MPI.*;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.mpi.Ranks;
import io.weft.mpi.data.Fault;
import java.nio.IntBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class TopologyTest {
  private static final int[] INDEX = {2, 3, 4, 6};
  private static final int[] EDGES = {1, 3, 0, 3, 0, 2};

  @Test
  void aGridNumbersItsRanksByRowsAndShiftsAlongItsAxes() throws Exception {
    Ranks.run(
        8,
        _ -> {
          int rank = COMM_WORLD.getRank();
          CartComm grid =
              CollectiveCallsTest.returningErrors()
                  .createCart(new int[] {2, 3}, new boolean[] {false, true}, true);
          assertEquals(UNDEFINED, COMM_WORLD.getTopology());
          assertEquals(rank >= 6, grid.isNull());
          if (grid.isNull()) {
            return;
          }
          CartComm copy = grid.iDup();
          copy.getRequest().waitFor();
          for (CartComm each :
              List.of(grid, grid.dup(), grid.clone(), grid.dupWithInfo(INFO_NULL), copy)) {
            CartParms shape = each.getTopo();
            assertEquals(CART, each.getTopology());
            assertEquals(
                List.of(2, 3, false, true, rank / 3, rank % 3),
                List.of(
                    shape.getDimCount(),
                    shape.getDim(1),
                    shape.getPeriod(0),
                    shape.getPeriod(1),
                    shape.getCoord(0),
                    shape.getCoord(1)));
          }
          assertArrayEquals(new int[] {1, 2}, grid.getCoords(5));
          assertEquals(5, grid.getRank(new int[] {1, -4}));
          assertEquals(rank < 3 ? PROC_NULL : rank - 3, grid.shift(0, 1).getRankSource());
          assertEquals(rank < 3 ? rank + 3 : PROC_NULL, grid.shift(0, 1).getRankDest());
          assertEquals(rank / 3 * 3 + (rank + 2) % 3, grid.shift(1, -7).getRankDest());
          assertEquals(rank < 4 ? rank : UNDEFINED, grid.map(new int[] {2, 2}, new boolean[2]));

          CartComm row = grid.sub(new boolean[] {false, true});
          int[] members = new int[3];
          row.allGather(new int[] {rank}, 1, INT, members, 1, INT);
          assertArrayEquals(IntStream.range(0, 3).map(i -> rank / 3 * 3 + i).toArray(), members);
          assertTrue(row.getTopo().getPeriod(0));
          CartComm point = grid.sub(new boolean[2]);
          assertEquals(List.of(1, 0), List.of(point.getSize(), point.getTopo().getDimCount()));

          assertFault(ERR_ARG, "not periodic", () -> grid.getRank(new int[] {2, 0}));
          assertFault(ERR_RANK, "no rank 6", () -> grid.getCoords(6));
          assertFault(ERR_DIMS, "no axis 2", () -> grid.shift(2, 1));
          assertFault(
              ERR_ARG, "from 6 ranks", () -> grid.createCart(new int[] {7}, new boolean[1], false));
        });
  }

  @Test
  void dimensionsAreAsEvenAsTheyCanBe() throws Exception {
    Ranks.run(
        8,
        _ -> {
          int[][][] cases = {
            {{6}, {0, 0}, {3, 2}},
            {{7}, {0, 0}, {7, 1}},
            {{6}, {0, 3, 0}, {2, 3, 1}},
            {{72}, {0, 0}, {9, 8}},
            {{1}, {0, 0}, {1, 1}},
            {{16}, {0, 0, 0}, {4, 2, 2}},
            {{4}, {2, 2}, {2, 2}}
          };
          for (int[][] each : cases) {
            CartComm.createDims(each[0][0], each[1]);
            assertArrayEquals(each[2], each[1]);
          }
          for (int[] dims : new int[][] {{0, 3}, {-1, 0}, {1, 1}}) {
            assertThrows(Fault.class, () -> io.weft.mpi.topology.GridDimensions.fill(7, dims));
          }
        });
  }

  @Test
  void neighboursOnAGridAreServedByDirectionEvenWhenTheyAreOneRank() throws Exception {
    Ranks.run(
        8,
        _ -> {
          int me = COMM_WORLD.getRank();
          CartComm grid =
              COMM_WORLD.createCart(new int[] {4, 2, 1}, new boolean[] {false, true, true}, false);
          int[] from = {me - 2, me + 2, me ^ 1, me ^ 1, me, me};
          int[] ranks =
              Arrays.stream(from).map(rank -> rank < 0 || rank > 7 ? 0 : rank + 1).toArray();
          int[] blocks =
              IntStream.range(0, 6).map(i -> ranks[i] == 0 ? 0 : 10 * ranks[i] + (i ^ 1)).toArray();
          IntBuffer own = newIntBuffer(1).put(0, me + 1);
          IntBuffer each =
              newIntBuffer(6).put(IntStream.range(0, 6).map(i -> 10 * (me + 1) + i).toArray());
          int[] ones = {1, 1, 1, 1, 1, 1};
          int[] at = {0, 1, 2, 3, 4, 5};

          assertGets(ranks, got -> grid.neighborAllGather(own, 1, INT, got, 1, INT));
          assertGets(ranks, got -> grid.iNeighborAllGather(own, 1, INT, got, 1, INT).waitFor());
          assertGets(ranks, got -> grid.neighborAllGatherv(own, 1, INT, got, ones, at, INT));
          assertGets(
              ranks, got -> grid.iNeighborAllGatherv(own, 1, INT, got, ones, at, INT).waitFor());
          assertGets(blocks, got -> grid.neighborAllToAll(each, 1, INT, got, 1, INT));
          assertGets(blocks, got -> grid.iNeighborAllToAll(each, 1, INT, got, 1, INT).waitFor());
          assertGets(
              blocks, got -> grid.neighborAllToAllv(each, ones, at, INT, got, ones, at, INT));
          assertGets(
              blocks,
              got -> grid.iNeighborAllToAllv(each, ones, at, INT, got, ones, at, INT).waitFor());
        });
  }

  private static void assertGets(int[] expected, Consumer<IntBuffer> call) {
    IntBuffer got = newIntBuffer(expected.length);
    call.accept(got);
    assertEquals(IntBuffer.wrap(expected), got);
  }

  @Test
  void aGraphKnowsEveryNodesNeighbours() throws Exception {
    Ranks.run(
        8,
        _ -> {
          int rank = COMM_WORLD.getRank();
          GraphComm made = CollectiveCallsTest.returningErrors().createGraph(INDEX, EDGES, false);
          assertEquals(rank >= 4, made.isNull());
          if (made.isNull()) {
            return;
          }
          GraphComm graph = made.dup();
          GraphParms shape = graph.getDims();
          assertEquals(GRAPH, graph.getTopology());
          assertEquals(
              List.of(4, 3, 6, 2),
              List.of(
                  shape.getIndexCount(),
                  shape.getIndex(1),
                  shape.getEdgeCount(),
                  shape.getEdge(5)));
          assertArrayEquals(new int[] {0, 2}, graph.getNeighbors(3));
          assertEquals(rank < 2 ? rank : UNDEFINED, graph.map(new int[] {1, 2}, new int[] {1, 0}));
          assertGets(
              graph.getNeighbors(rank),
              got -> graph.neighborAllGather(new int[] {rank}, 1, INT, got, 1, INT));
          assertFault(ERR_TOPOLOGY, "distributed", graph::getDistGraphNeighbors);
          assertFault(
              ERR_RANK, "no rank 9", () -> graph.createGraph(new int[] {1}, new int[] {9}, false));
        });
  }

  @Test
  void aDistributedGraphBringsEachEdgeToItsEnds() throws Exception {
    Ranks.run(
        8,
        _ -> {
          int me = COMM_WORLD.getRank();
          int[] before = {(me + 7) % 8};
          int[] after = {(me + 1) % 8};
          int[] far = {(me + 3) % 8};
          int[] farther = {(me + 4) % 8};
          int[] one = {1};
          for (GraphComm ring :
              List.of(
                  COMM_WORLD.createDistGraph(far, one, farther, far, INFO_NULL, false).dup(),
                  COMM_WORLD.createDistGraphAdjacent(
                      before, before, after, new int[] {me}, INFO_NULL, false),
                  COMM_WORLD.createDistGraph(far, one, farther, INFO_NULL, false),
                  COMM_WORLD.createDistGraphAdjacent(before, after, INFO_NULL, false))) {
            DistGraphNeighbors edges = ring.getDistGraphNeighbors();
            assertEquals(DIST_GRAPH, ring.getTopology());
            assertEquals(
                List.of(1, 1, before[0], after[0]),
                List.of(
                    edges.getInDegree(),
                    edges.getOutDegree(),
                    edges.getSource(0),
                    edges.getDestination(0)));
            assertEquals(
                edges.isWeighted() ? List.of(before[0], me) : List.of(1, 1),
                List.of(edges.getSourceWeight(0), edges.getDestinationWeight(0)));
            assertGets(before, got -> ring.neighborAllToAll(new int[] {me}, 1, INT, got, 1, INT));
          }
        });
  }

  @Test
  void theOlderFaceHasTheSameTopologies() throws Exception {
    Ranks.run(
        8,
        _ -> {
          int rank = COMM_WORLD.getRank();
          int[] dims = {0, 0};
          Cartcomm.Dims_create(6, dims);
          Cartcomm grid = COMM_WORLD.Create_cart(dims, new boolean[] {true, false}, false);
          Graphcomm graph = COMM_WORLD.Create_graph(INDEX, EDGES, false);
          assertEquals(List.of(rank >= 6, rank >= 4), List.of(grid == null, graph == null));
          if (grid != null) {
            Cartcomm copy = (Cartcomm) ((Comm) grid).clone();
            assertEquals(CART, copy.Topo_test());
            assertArrayEquals(new int[] {3, 2}, copy.Get().dims);
            assertArrayEquals(copy.Get().coords, grid.Coords(rank));
            assertEquals(rank, grid.Rank(new int[] {rank / 2, rank % 2}));
            assertEquals((rank + 2) % 6, grid.Shift(0, 1).rank_dest);
            assertEquals((rank + 4) % 6, grid.Shift(0, 1).rank_source);
            assertEquals(rank / 2, grid.Sub(new boolean[] {true, false}).Rank());
            assertEquals(rank < 2 ? rank : UNDEFINED, grid.Map(new int[] {2}, new boolean[1]));
          }
          if (graph != null) {
            Graphcomm copy = (Graphcomm) ((Comm) graph).clone();
            assertEquals(GRAPH, copy.Topo_test());
            assertArrayEquals(INDEX, copy.Get().index);
            assertArrayEquals(EDGES, copy.Get().edges);
            assertArrayEquals(new int[] {1, 3}, graph.Neighbours(0));
            assertEquals(rank, graph.Map(INDEX, EDGES));
          }
        });
  }
}
