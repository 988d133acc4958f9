package io.weft.mpi.coll.algorithms;

import static io.weft.mpi.spi.Collective.*;

import io.weft.mpi.spi.Call;
import io.weft.mpi.spi.Offer;
import io.weft.mpi.spi.Region;
import io.weft.mpi.spi.Schedule;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;

/** {@code bruck}: log n rounds for any n, with partners 1, 2, 4 and so on ranks away. */
final class Bruck extends BuiltInAlgorithm {
  Bruck() {
    super(
        "bruck",
        List.of(ALLTOALL),
        Offer.of(BARRIER, 30),
        Offer.of(ALLGATHER, 30),
        Offer.of(ALLGATHERV, 30),
        Offer.of(ALLTOALL, 40).bytes(0, 256).ranks(13, ANY_RANKS));
  }

  @Override
  public void plan(Call call, Schedule schedule) {
    Participants group = Participants.of(call);
    switch (call.collective()) {
      case BARRIER -> barrier(schedule, group);
      case ALLGATHER, ALLGATHERV -> {
        schedule.copy(call.input(), call.outputs().get(call.rank()));
        allgather(schedule, group, rank -> List.of(call.outputs().get(rank)));
      }
      case ALLTOALL -> alltoall(call, schedule, group);
      default -> throw notOffered(call);
    }
  }

  static void barrier(Schedule schedule, Participants group) {
    for (int distance = 1; distance < group.size(); distance *= 2) {
      schedule.send(group.rank(distance), Blocks.EMPTY);
      schedule.receive(group.rank(-distance), Blocks.EMPTY);
      schedule.fence();
    }
  }

  /** Brings every member's blocks to every other member, once. */
  static void allgather(
      Schedule schedule, Participants group, IntFunction<List<Region>> blocksOfRank) {
    for (int distance = 1; distance < group.size(); distance *= 2) {
      List<Region> ours = new ArrayList<>();
      List<Region> theirs = new ArrayList<>();
      for (int i = 0; i < Math.min(distance, group.size() - distance); i++) {
        ours.addAll(blocksOfRank.apply(group.rank(i)));
        theirs.addAll(blocksOfRank.apply(group.rank(distance + i)));
      }
      Blocks.send(schedule, group.rank(-distance), ours);
      Blocks.receive(schedule, group.rank(distance), theirs);
    }
  }

  /**
   * A block for the rank i ahead makes one hop per set bit of i, and is stored in the outputs
   * between hops.
   */
  private static void alltoall(Call call, Schedule schedule, Participants group) {
    schedule.copy(call.inputs().get(call.rank()), call.outputs().get(call.rank()));
    for (int bit = 1; bit < group.size(); bit *= 2) {
      List<Region> leaving = new ArrayList<>();
      List<Region> arriving = new ArrayList<>();
      for (int i = bit; i < group.size(); i = (i + 1) | bit) {
        Region rest = call.outputs().get(group.rank(-i));
        leaving.add(Integer.lowestOneBit(i) == bit ? call.inputs().get(group.rank(i)) : rest);
        arriving.add(rest);
      }
      Blocks.send(schedule, group.rank(bit), leaving);
      // Through scratch memory, or else every rank could wait for its own send to end.
      Region whole = schedule.scratch(arriving.size() * call.output().length());
      schedule.receive(group.rank(-bit), whole);
      Blocks.unpack(schedule, whole, arriving);
    }
  }
}
