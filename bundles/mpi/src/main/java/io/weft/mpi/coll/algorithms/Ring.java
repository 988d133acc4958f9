package io.weft.mpi.coll.algorithms;

import static io.weft.mpi.spi.Collective.*;

import io.weft.mpi.spi.Call;
import io.weft.mpi.spi.Offer;
import io.weft.mpi.spi.Region;
import io.weft.mpi.spi.Schedule;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * {@code ring}: each rank exchanges data only with its neighbours. Many rounds, but the fewest
 * bytes.
 */
final class Ring extends BuiltInAlgorithm {
  Ring() {
    super(
        "ring",
        List.of(BCAST, ALLGATHER, ALLGATHERV, SCAN, EXSCAN),
        Offer.of(BCAST, 40).bytes(4096 * KIB, ANY_BYTES).ranks(4, 32),
        Offer.of(ALLGATHER, 40).bytes(16 * KIB, ANY_BYTES),
        Offer.of(ALLGATHERV, 40).bytes(16 * KIB, ANY_BYTES),
        Offer.of(ALLREDUCE, 10).needing(Offer.Need.COMMUTATIVE),
        Offer.of(ALLREDUCE, 40).bytes(128 * KIB, ANY_BYTES).needing(Offer.Need.COMMUTATIVE),
        Offer.of(REDUCE_SCATTER, 10).needing(Offer.Need.COMMUTATIVE),
        Offer.of(REDUCE_SCATTER, 40).bytes(64 * KIB, ANY_BYTES).needing(Offer.Need.COMMUTATIVE));
  }

  @Override
  public void plan(Call call, Schedule schedule) {
    Participants group = Participants.of(call);
    switch (call.collective()) {
      case BCAST ->
          new TreeSteps(RankTree.chain(call.size(), call.root()), call.rank(), schedule).plan(call);
      case ALLGATHER, ALLGATHERV -> {
        schedule.copy(call.input(), call.outputs().get(call.rank()));
        allgather(schedule, group, call.outputs());
      }
      case ALLREDUCE -> allreduce(call, schedule, group, call.input());
      case REDUCE_SCATTER -> reduceScatter(call, schedule, group);
      case SCAN, EXSCAN -> scan(group, new PartialScan(call, schedule));
      default -> throw notOffered(call);
    }
  }

  /** Combines the members' operands in any order, into each one's output. */
  static void allreduce(Call call, Schedule schedule, Participants group, Region own) {
    List<Region> sums = Blocks.cut(call.output(), group.size(), call.unit());
    reduceScatter(schedule, group, Blocks.cut(own, group.size(), call.unit()), sums);
    allgather(schedule, group, sums);
  }

  private static void reduceScatter(Call call, Schedule schedule, Participants group) {
    // Three scratch regions rotate: one is being sent, one received, and one may still be leaving.
    List<Region> places =
        Stream.generate(() -> longest(schedule, call.inputs()))
            .limit(Math.clamp(group.size() - 2, 1, 3))
            .toList();
    List<Region> sums = new ArrayList<>();
    for (int i = 0; i < group.size(); i++) {
      Region place = places.get(Math.floorMod(group.me() - i, group.size()) % places.size());
      sums.add(i == group.me() ? call.output() : place.slice(0, call.inputs().get(i).length()));
    }
    reduceScatter(schedule, group, call.inputs(), sums);
  }

  /** Leaves the full sum of each member's block in that member's {@code sums}. */
  private static void reduceScatter(
      Schedule schedule, Participants group, List<Region> operands, List<Region> sums) {
    if (group.size() == 1) {
      schedule.copy(operands.getFirst(), sums.getFirst());
    }
    Region incoming = operands.equals(sums) ? longest(schedule, sums) : Blocks.EMPTY;
    for (int round = 1; round < group.size(); round++) {
      schedule.send(group.rank(1), (round == 1 ? operands : sums).get(group.index(-round)));
      Region operand = operands.get(group.index(-round - 1));
      Region sum = sums.get(group.index(-round - 1));
      if (operands.equals(sums)) {
        operand = incoming.slice(0, sum.length());
        schedule.receive(group.rank(-1), operand);
      } else {
        schedule.receive(group.rank(-1), sum);
      }
      schedule.combine(operand, sum);
    }
  }

  private static Region longest(Schedule schedule, List<Region> blocks) {
    return schedule.scratch(blocks.stream().mapToLong(Region::length).max().orElse(0));
  }

  private static void allgather(Schedule schedule, Participants group, List<Region> blocks) {
    for (int round = 0; round < group.size() - 1; round++) {
      schedule.send(group.rank(1), blocks.get(group.index(-round)));
      schedule.receive(group.rank(-1), blocks.get(group.index(-round - 1)));
    }
  }

  private static void scan(Participants group, PartialScan prefix) {
    if (group.me() > 0) {
      prefix.receive(group.rank(-1));
    }
    if (group.me() < group.size() - 1) {
      prefix.send(group.rank(1));
    }
  }
}
