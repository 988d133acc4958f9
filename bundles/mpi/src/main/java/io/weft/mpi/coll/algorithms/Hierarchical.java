package io.weft.mpi.coll.algorithms;

import static io.weft.mpi.spi.Collective.*;
import static io.weft.mpi.spi.Offer.Need.SEVERAL_HOSTS;
import static io.weft.mpi.spi.Offer.Need.SEVERAL_SITES;

import io.weft.mpi.spi.Call;
import io.weft.mpi.spi.Offer;
import io.weft.mpi.spi.Region;
import io.weft.mpi.spi.Schedule;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/**
 * {@code hierarchical}: each host and each site has a leader rank, so that no byte enters a host or
 * a site twice. In an operation without a root, the leaders of the widest level exchange data as
 * peers.
 */
final class Hierarchical extends BuiltInAlgorithm {
  /** From this size on, a ring among the leaders beats recursive doubling. */
  private static final long RING_BYTES = 512 * KIB;

  Hierarchical() {
    super(
        "hierarchical",
        List.of(
            BARRIER,
            BCAST,
            GATHER,
            SCATTER,
            ALLGATHER,
            ALLGATHERV,
            ALLTOALL,
            REDUCE,
            ALLREDUCE,
            REDUCE_SCATTER,
            SCAN,
            EXSCAN),
        Offer.of(BARRIER, 80).needing(SEVERAL_HOSTS),
        Offer.of(BCAST, 80).needing(SEVERAL_HOSTS),
        Offer.of(REDUCE, 80).needing(SEVERAL_HOSTS),
        Offer.of(ALLREDUCE, 80).needing(SEVERAL_HOSTS),
        Offer.of(ALLGATHER, 80).needing(SEVERAL_HOSTS),
        Offer.of(ALLGATHERV, 80).needing(SEVERAL_HOSTS),
        Offer.of(REDUCE_SCATTER, 80).needing(SEVERAL_SITES),
        Offer.of(SCAN, 80).needing(SEVERAL_SITES),
        Offer.of(EXSCAN, 80).needing(SEVERAL_SITES),
        // Their blocks cross once by the direct way too, so only the number of messages is saved.
        Offer.of(GATHER, 80).bytes(0, 8 * KIB).needing(SEVERAL_HOSTS),
        Offer.of(SCATTER, 80).bytes(0, 8 * KIB).needing(SEVERAL_HOSTS),
        Offer.of(ALLTOALL, 80).bytes(0, KIB).ranks(1, 256).needing(SEVERAL_SITES));
  }

  @Override
  public void plan(Call call, Schedule schedule) {
    switch (call.collective()) {
      case BCAST, GATHER, SCATTER, REDUCE, REDUCE_SCATTER -> throughRoot(call, schedule);
      case SCAN, EXSCAN -> scan(call, schedule);
      default -> amongLeaders(call, schedule);
    }
  }

  private static void throughRoot(Call call, Schedule schedule) {
    new TreeSteps(RankTree.byPlace(call.placement(), call.root()), call.rank(), schedule)
        .plan(call);
  }

  private void amongLeaders(Call call, Schedule schedule) {
    RankTree places = RankTree.forEachPlace(call.placement());
    TreeSteps local = new TreeSteps(places, call.rank(), schedule);
    Participants leaders = Participants.of(places.roots(), call);
    switch (call.collective()) {
      case BARRIER -> {
        local.arrive();
        if (local.atRoot()) {
          Bruck.barrier(schedule, leaders);
        }
        local.release();
      }
      case ALLGATHER, ALLGATHERV -> {
        IntFunction<Region> slots = call.outputs()::get;
        local.gather(call.input(), slots);
        if (local.atRoot()) {
          Bruck.allgather(schedule, leaders, rank -> Blocks.pick(places.subtree(rank), slots));
        }
        local.broadcast(call.outputs());
      }
      case ALLREDUCE -> allreduce(call, schedule, local, leaders);
      case ALLTOALL -> alltoall(call, schedule, places, leaders);
      default -> throw notOffered(call);
    }
  }

  private static void allreduce(
      Call call, Schedule schedule, TreeSteps local, Participants leaders) {
    List<Integer> placeOf = RankTree.widest(call.placement());
    if (!call.commutative() && !placeOf.equals(placeOf.stream().sorted().toList())) {
      // The ranks of a host or site are not consecutive, so it cannot combine its own operands.
      throughRoot(call, schedule);
      return;
    }
    local.reduce(call, call.input(), call.output());
    if (local.atRoot()) {
      if (call.commutative() && leaders.size() > 2 && call.input().length() >= RING_BYTES) {
        Ring.allreduce(call, schedule, leaders, call.output());
      } else {
        RecursiveDoubling.allreduce(call, schedule, leaders, call.output());
      }
    }
    local.broadcast(call.output());
  }

  /** Each leader collects its ranks' rows, and sends one message to each other leader. */
  private static void alltoall(
      Call call, Schedule schedule, RankTree places, Participants leaders) {
    TreeSteps local = new TreeSteps(places, call.rank(), schedule);
    IntFunction<Region> sent = local.slots(Blocks.room(schedule, call.inputs()));
    IntFunction<Region> received = local.slots(Blocks.room(schedule, call.outputs()));
    Blocks.pack(schedule, call.inputs(), sent.apply(call.rank()));
    local.gather(sent.apply(call.rank()), sent);
    if (local.atRoot()) {
      long block = call.input().length();
      List<Integer> ours = places.subtree(call.rank());
      for (int leader : leaders.ranks()) {
        List<Region> leaving = new ArrayList<>();
        for (int to : places.subtree(leader)) {
          ours.forEach(from -> leaving.add(sent.apply(from).slice(to * block, block)));
        }
        Blocks.send(schedule, leader, leaving);
      }
      for (int leader : leaders.ranks()) {
        List<Integer> theirs = places.subtree(leader);
        List<Region> arriving = new ArrayList<>();
        for (int to : ours) {
          theirs.forEach(from -> arriving.add(received.apply(to).slice(from * block, block)));
        }
        Blocks.receive(schedule, leader, arriving);
      }
    }
    local.scatter(received, received.apply(call.rank()));
    Blocks.unpack(schedule, received.apply(call.rank()), call.outputs());
  }

  /** Each run of consecutive ranks in one place scans alone, and one total passes to the next. */
  private static void scan(Call call, Schedule schedule) {
    List<Integer> placeOf = RankTree.widest(call.placement());
    int first = endOfRun(placeOf, call.rank(), -1);
    int last = endOfRun(placeOf, call.rank(), 1);
    Participants run = Participants.of(IntStream.rangeClosed(first, last).boxed().toList(), call);
    PartialScan prefix = new PartialScan(call, schedule);
    RecursiveDoubling.scan(run, prefix);
    RankTree tree = RankTree.binomial(call.size(), run.ranks(), last);
    if (first > 0) {
      Region before = prefix.receive(call.rank() == last ? first - 1 : tree.parent(call.rank()));
      tree.children(call.rank()).forEach(child -> schedule.send(child, before));
    }
    if (call.rank() == last && last + 1 < call.size()) {
      prefix.send(endOfRun(placeOf, last + 1, 1));
    }
  }

  private static int endOfRun(List<Integer> placeOf, int rank, int step) {
    int end = rank;
    while (end + step >= 0
        && end + step < placeOf.size()
        && placeOf.get(end + step).equals(placeOf.get(rank))) {
      end += step;
    }
    return end;
  }
}
