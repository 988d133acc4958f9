package io.weft.mpi.coll;

import static io.weft.mpi.spi.Collective.*;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.weft.mpi.spi.Algorithm;
import io.weft.mpi.spi.Call;
import io.weft.mpi.spi.Collective;
import io.weft.mpi.spi.Placement;
import io.weft.mpi.spi.Region;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.LongBinaryOperator;
import java.util.stream.IntStream;

/** One collective on made-up data, simulated and compared with what the standard defines. */
record CollectiveCase(
    Collective collective,
    Placement placement,
    int root,
    int count,
    boolean commutative,
    boolean inPlace) {
  private static final Set<Collective> UNEVEN =
      Set.of(GATHERV, SCATTERV, ALLGATHERV, ALLTOALLV, REDUCE_SCATTER);
  private static final Set<Collective> ROOTED =
      Set.of(BCAST, GATHER, GATHERV, SCATTER, SCATTERV, REDUCE);

  CollectiveCase {
    root = ROOTED.contains(collective) ? root : 0;
  }

  Simulation check(Algorithm algorithm, Random random) {
    Simulation simulation = new Simulation(operation());
    List<Call> calls = ranks().mapToObj(this::call).toList();
    for (Call call : calls) {
      simulation.add(algorithm, call);
      for (int i = 0;
          i < call.inputs().size() && (collective != BCAST || call.rank() == root);
          i++) {
        java.nio.LongBuffer block = simulation.at(call.rank(), call.inputs().get(i));
        while (block.hasRemaining()) {
          block.put(value(call.rank(), i, block.position()));
        }
      }
    }
    if (collective == BARRIER && size() > 1) {
      simulation.runWithout(random.nextInt(size()), random);
      assertEquals(0, simulation.finished(), () -> this + " let a rank go early");
    }
    simulation.runWithout(-1, random);
    assertEquals(size(), simulation.finished(), () -> this + " is stuck");
    for (Call call : calls) {
      for (int i = 0; i < call.outputs().size(); i++) {
        java.nio.LongBuffer block = simulation.at(call.rank(), call.outputs().get(i));
        for (int at = 0; at < block.limit(); at++) {
          assertEquals(
              expected(call.rank(), i, at), block.get(at), () -> this + " at " + call.rank());
        }
      }
    }
    return simulation;
  }

  Call call(int rank) {
    List<Region> none = List.of();
    List<Region> in =
        switch (collective) {
          case BARRIER -> none;
          case BCAST ->
              blocks(rank == root ? Region.Area.INPUT : Region.Area.OUTPUT, 1, _ -> count);
          case SCATTER, SCATTERV ->
              rank == root ? blocks(Region.Area.INPUT, size(), this::count) : none;
          case ALLTOALL, ALLTOALLV -> blocks(Region.Area.INPUT, size(), to -> count(2 * rank + to));
          case REDUCE_SCATTER -> blocks(Region.Area.INPUT, size(), this::count);
          default -> blocks(Region.Area.INPUT, 1, _ -> count(rank));
        };
    List<Region> out =
        switch (collective) {
          case BARRIER, BCAST -> in;
          case GATHER, GATHERV ->
              rank == root ? blocks(Region.Area.OUTPUT, size(), this::count) : none;
          case ALLGATHER, ALLGATHERV -> blocks(Region.Area.OUTPUT, size(), this::count);
          case ALLTOALL, ALLTOALLV ->
              blocks(Region.Area.OUTPUT, size(), from -> count(2 * from + rank));
          case REDUCE -> rank == root ? blocks(Region.Area.OUTPUT, 1, this::count) : none;
          default -> blocks(Region.Area.OUTPUT, 1, _ -> count(rank));
        };
    if (inPlace && !in.isEmpty() && !out.isEmpty()) {
      switch (collective) {
        case GATHER, GATHERV, ALLGATHER, ALLGATHERV -> in = List.of(out.get(rank));
        case SCATTER, SCATTERV -> out = List.of(in.get(rank));
        case REDUCE, ALLREDUCE, SCAN, EXSCAN -> in = out;
        default -> {}
      }
    }
    return new Call(collective, rank, root, placement, in, out, Long.BYTES, commutative);
  }

  private long expected(int me, int index, int at) {
    return switch (collective) {
      case BARRIER, BCAST -> value(root, 0, at);
      case GATHER, GATHERV, ALLGATHER, ALLGATHERV -> value(index, 0, at);
      case SCATTER, SCATTERV -> value(root, me, at);
      case ALLTOALL, ALLTOALLV -> value(index, me, at);
      case REDUCE, ALLREDUCE -> fold(size(), 0, at);
      case REDUCE_SCATTER -> fold(size(), me, at);
      case SCAN -> fold(me + 1, 0, at);
      case EXSCAN -> me > 0 ? fold(me, 0, at) : inPlace ? value(0, 0, at) : 0x5555555555555555L;
    };
  }

  private long fold(int ranks, int block, int at) {
    return IntStream.range(0, ranks)
        .mapToLong(rank -> value(rank, block, at))
        .reduce(operation())
        .orElseThrow();
  }

  /** A sum, or else the composition of two maps {@code x -> a * x + b} on ints. */
  private LongBinaryOperator operation() {
    return commutative
        ? Long::sum
        : (f, g) -> (((f >> 32) * (g >> 32)) << 32) | (((f >> 32) * g + f) & 0xffffffffL);
  }

  private static long value(int rank, int block, int at) {
    return new SplittableRandom(((long) rank << 48) + ((long) block << 32) + at).nextLong()
        | (1L << 32);
  }

  private List<Region> blocks(
      Region.Area area, int blocks, java.util.function.IntUnaryOperator counts) {
    long gap = UNEVEN.contains(collective) && collective != REDUCE_SCATTER ? Long.BYTES : 0;
    List<Region> regions = new ArrayList<>();
    for (int i = 0; i < blocks; i++) {
      long at = i == 0 ? 0 : regions.getLast().end() + gap * (i % 2);
      regions.add(new Region(area, at, (long) counts.applyAsInt(i) * Long.BYTES));
    }
    return regions;
  }

  private int count(int index) {
    return UNEVEN.contains(collective) ? count * ((index + 1) % 3) : count;
  }

  private IntStream ranks() {
    return IntStream.range(0, size());
  }

  private int size() {
    return placement.size();
  }
}
