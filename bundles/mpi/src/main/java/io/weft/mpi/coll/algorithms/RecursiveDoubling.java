package io.weft.mpi.coll.algorithms;

import static io.weft.mpi.spi.Collective.*;

import io.weft.mpi.spi.Call;
import io.weft.mpi.spi.Offer;
import io.weft.mpi.spi.Region;
import io.weft.mpi.spi.Schedule;
import java.util.List;
import java.util.function.IntUnaryOperator;

/**
 * {@code recursive-doubling}: in each of log n rounds, pairs exchange all that they have so far.
 */
final class RecursiveDoubling extends BuiltInAlgorithm {
  RecursiveDoubling() {
    super(
        "recursive-doubling",
        List.of(BARRIER, ALLGATHER, ALLGATHERV),
        Offer.of(ALLREDUCE, 30),
        Offer.of(SCAN, 30),
        Offer.of(EXSCAN, 30));
  }

  @Override
  public void plan(Call call, Schedule schedule) {
    Participants group = Participants.of(call);
    switch (call.collective()) {
      case BARRIER -> rounds(group, new BarrierPayload(schedule));
      case ALLGATHER, ALLGATHERV -> {
        schedule.copy(call.input(), call.outputs().get(call.rank()));
        rounds(group, new GatherPayload(schedule, call.outputs()));
      }
      case ALLREDUCE -> allreduce(call, schedule, group, call.input());
      case SCAN, EXSCAN -> scan(group, new PartialScan(call, schedule));
      default -> throw notOffered(call);
    }
  }

  /** Combines the members' operands in their order, into each one's output. */
  static void allreduce(Call call, Schedule schedule, Participants group, Region own) {
    PartialReduction partial =
        new PartialReduction(schedule, call.commutative(), own, call.output());
    rounds(group, new ReducePayload(schedule, partial, call));
  }

  static void scan(Participants group, PartialScan prefix) {
    for (int distance = 1; distance < group.size(); distance *= 2) {
      if (group.me() + distance < group.size()) {
        prefix.send(group.rank(distance));
      }
      if (group.me() >= distance) {
        prefix.receive(group.rank(-distance));
      }
    }
  }

  /**
   * What the ranks exchange. {@code from} and {@code to} bound the members whose share a message
   * holds.
   */
  private interface Payload {
    void send(int rank, int from, int to);

    void receive(int rank, int from, int to);

    default void receiveResult(int rank, int size) {
      receive(rank, 0, size);
    }

    default void finish() {}
  }

  /**
   * The rounds are among a power of two of virtual ranks. Each of the first ones stands for two
   * members, of which the second hands its share to the first and waits for the result.
   */
  private static void rounds(Participants group, Payload payload) {
    int me = group.me();
    int pairs = group.size() - Integer.highestOneBit(group.size());
    IntUnaryOperator member = virtual -> virtual + Math.min(virtual, pairs);
    boolean paired = me < 2 * pairs;
    if (paired && me % 2 == 1) {
      payload.send(group.rank(-1), me, me + 1);
      payload.receiveResult(group.rank(-1), group.size());
      return;
    }
    if (paired) {
      payload.receive(group.rank(1), me + 1, me + 2);
    }
    int virtualRank = paired ? me / 2 : me - pairs;
    for (int width = 1; width < group.size() - pairs; width *= 2) {
      int partner = group.ranks().get(member.applyAsInt(virtualRank ^ width));
      int ours = virtualRank & -width;
      int theirs = ours ^ width;
      payload.send(partner, member.applyAsInt(ours), member.applyAsInt(ours + width));
      payload.receive(partner, member.applyAsInt(theirs), member.applyAsInt(theirs + width));
    }
    if (paired) {
      payload.send(group.rank(1), 0, group.size());
    }
    payload.finish();
  }

  private record BarrierPayload(Schedule schedule) implements Payload {
    @Override
    public void send(int rank, int from, int to) {
      schedule.send(rank, Blocks.EMPTY);
    }

    @Override
    public void receive(int rank, int from, int to) {
      schedule.receive(rank, Blocks.EMPTY);
      schedule.fence();
    }
  }

  private record GatherPayload(Schedule schedule, List<Region> blocks) implements Payload {
    @Override
    public void send(int rank, int from, int to) {
      Blocks.send(schedule, rank, blocks.subList(from, to));
    }

    @Override
    public void receive(int rank, int from, int to) {
      Blocks.receive(schedule, rank, blocks.subList(from, to));
    }
  }

  private record ReducePayload(Schedule schedule, PartialReduction partial, Call call)
      implements Payload {
    @Override
    public void send(int rank, int from, int to) {
      schedule.send(rank, partial.value());
    }

    @Override
    public void receive(int rank, int from, int to) {
      partial.absorb(rank, rank < call.rank());
    }

    @Override
    public void receiveResult(int rank, int size) {
      schedule.receive(rank, call.output());
    }

    @Override
    public void finish() {
      schedule.copy(partial.value(), call.output());
    }
  }
}
