package io.weft.mpi.coll.algorithms;

import static io.weft.mpi.spi.Collective.*;

import io.weft.mpi.spi.Call;
import io.weft.mpi.spi.Offer;
import io.weft.mpi.spi.Region;
import io.weft.mpi.spi.Schedule;
import java.util.List;

/** {@code recursive-doubling}: in each of log n rounds, pairs swap all that they have so far. */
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
    Participants team = Participants.of(call);
    switch (call.collective()) {
      case BARRIER -> new Rounds(team).run(new Signals(schedule));
      case ALLGATHER, ALLGATHERV -> {
        schedule.copy(call.input(), call.outputs().get(call.rank()));
        new Rounds(team).run(new Gathering(schedule, call.outputs()));
      }
      case ALLREDUCE -> allreduce(call, schedule, team, call.input());
      case SCAN, EXSCAN -> scan(team, new PartialScan(call, schedule));
      default -> throw notOffered(call);
    }
  }

  /** Combines the members' operands in their order, into each one's output. */
  static void allreduce(Call call, Schedule schedule, Participants team, Region own) {
    PartialReduction partial =
        new PartialReduction(schedule, call.commutative(), own, call.output());
    new Rounds(team).run(new Reducing(schedule, partial, call));
  }

  static void scan(Participants team, PartialScan prefix) {
    for (int distance = 1; distance < team.size(); distance *= 2) {
      if (team.me() + distance < team.size()) {
        prefix.send(team.rank(distance));
      }
      if (team.me() >= distance) {
        prefix.receive(team.rank(-distance));
      }
    }
  }

  /** What is swapped. {@code from} and {@code to} bound the members whose share a message holds. */
  private interface Exchange {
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
  private record Rounds(Participants team) {
    void run(Exchange exchange) {
      int me = team.me();
      boolean paired = me < 2 * pairs();
      if (paired && me % 2 == 1) {
        exchange.send(team.rank(-1), me, me + 1);
        exchange.receiveResult(team.rank(-1), team.size());
        return;
      }
      if (paired) {
        exchange.receive(team.rank(1), me + 1, me + 2);
      }
      int virtualRank = paired ? me / 2 : me - pairs();
      for (int width = 1; width < team.size() - pairs(); width *= 2) {
        int partner = team.ranks().get(member(virtualRank ^ width));
        int ours = virtualRank & -width;
        int theirs = ours ^ width;
        exchange.send(partner, member(ours), member(ours + width));
        exchange.receive(partner, member(theirs), member(theirs + width));
      }
      if (paired) {
        exchange.send(team.rank(1), 0, team.size());
      }
      exchange.finish();
    }

    private int pairs() {
      return team.size() - Integer.highestOneBit(team.size());
    }

    private int member(int virtualRank) {
      return virtualRank + Math.min(virtualRank, pairs());
    }
  }

  private record Signals(Schedule schedule) implements Exchange {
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

  private record Gathering(Schedule schedule, List<Region> blocks) implements Exchange {
    @Override
    public void send(int rank, int from, int to) {
      Blocks.send(schedule, rank, blocks.subList(from, to));
    }

    @Override
    public void receive(int rank, int from, int to) {
      Blocks.receive(schedule, rank, blocks.subList(from, to));
    }
  }

  private record Reducing(Schedule schedule, PartialReduction partial, Call call)
      implements Exchange {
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
