package io.weft.mpi.coll.algorithms;

import static java.util.Objects.requireNonNull;

import io.weft.mpi.spi.Call;
import io.weft.mpi.spi.Region;
import io.weft.mpi.spi.Schedule;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** One rank's steps up and down a tree of any shape. Each edge carries its payload once. */
record TreeSteps(RankTree tree, int me, int parent, Schedule schedule) {
  /** A long broadcast is cut up, so that a rank passes on one piece while the next arrives. */
  private static final long PIECE_BYTES = 128 * 1024;

  private static final int MAX_PIECES = 64;

  TreeSteps(RankTree tree, int me, Schedule schedule) {
    this(tree, me, tree.parent(me), schedule);
  }

  boolean atRoot() {
    return parent == RankTree.NONE;
  }

  /** Plans a whole operation on a tree whose only root is the call's. */
  void plan(Call call) {
    switch (call.collective()) {
      case BARRIER -> {
        arrive();
        release();
      }
      case BCAST -> broadcast(call.output());
      case GATHER -> gather(call.input(), atRoot() ? call.outputs()::get : slots(call.input()));
      case SCATTER -> scatter(atRoot() ? call.inputs()::get : slots(call.output()), call.output());
      case ALLGATHER, ALLGATHERV -> {
        gather(call.input(), call.outputs()::get);
        broadcast(call.outputs());
      }
      case REDUCE -> reduce(call, call.input(), atRoot() ? call.output() : null);
      case ALLREDUCE -> {
        reduce(call, call.input(), call.output());
        broadcast(call.output());
      }
      case REDUCE_SCATTER -> {
        Region own = Blocks.room(schedule, call.inputs());
        Region sums = schedule.scratch(own.length());
        reduce(call, own, sums);
        scatter(Blocks.cutLike(sums, call.inputs())::get, call.output());
      }
      default -> throw new IllegalArgumentException("no tree does " + call.collective());
    }
  }

  /** The first half of a barrier: the root goes on when all have arrived. */
  void arrive() {
    tree.children(me).forEach(child -> schedule.receive(child, Blocks.EMPTY));
    schedule.fence();
    if (!atRoot()) {
      schedule.send(parent, Blocks.EMPTY);
    }
  }

  /** The second half: each rank goes on after its root. */
  void release() {
    if (!atRoot()) {
      schedule.receive(parent, Blocks.EMPTY);
    }
    schedule.fence();
    tree.children(me).forEach(child -> schedule.send(child, Blocks.EMPTY));
  }

  void broadcast(Region data) {
    int count = tree.forwards() ? Math.clamp(data.length() / PIECE_BYTES, 1, MAX_PIECES) : 1;
    List<Region> pieces = Blocks.cut(data, count, 1);
    if (!atRoot()) {
      pieces.forEach(piece -> schedule.receive(parent, piece));
    }
    for (Region piece : pieces) {
      tree.children(me).forEach(child -> schedule.send(child, piece));
    }
  }

  void broadcast(List<Region> blocks) {
    Region whole = Blocks.room(schedule, blocks);
    if (atRoot()) {
      Blocks.pack(schedule, blocks, whole);
    }
    broadcast(whole);
    if (!atRoot()) {
      Blocks.unpack(schedule, whole, blocks);
    }
  }

  /** Returns a place for the block of each rank from here down. All are as long as {@code own}. */
  IntFunction<Region> slots(Region own) {
    List<Integer> ranks = tree.subtree(me);
    Region all = ranks.size() == 1 ? own : schedule.scratch(own.length() * ranks.size());
    return rank -> all.slice(Collections.binarySearch(ranks, rank) * own.length(), own.length());
  }

  /** Fills the slots of the ranks from here down, and passes them up. */
  void gather(Region own, IntFunction<Region> slots) {
    schedule.copy(own, slots.apply(me));
    for (int child : tree.children(me).reversed()) {
      Blocks.receive(schedule, child, Blocks.pick(tree.subtree(child), slots));
    }
    if (!atRoot()) {
      Blocks.send(schedule, parent, Blocks.pick(tree.subtree(me), slots));
    }
  }

  void scatter(IntFunction<Region> slots, Region own) {
    if (!atRoot()) {
      Blocks.receive(schedule, parent, Blocks.pick(tree.subtree(me), slots));
    }
    for (int child : tree.children(me)) {
      Blocks.send(schedule, child, Blocks.pick(tree.subtree(child), slots));
    }
    schedule.copy(slots.apply(me), own);
  }

  /**
   * Leaves the combination of all operands in the root's {@code result}. Other ranks may work in
   * theirs. If order matters, the ranks below the root must be consecutive.
   */
  void reduce(Call call, Region own, @Nullable Region result) {
    List<Region> partials = call.commutative() ? inAnyOrder(own, result) : inRankOrder(own);
    if (atRoot()) {
      schedule.copy(partials.getFirst(), requireNonNull(result));
    } else {
      partials.forEach(partial -> schedule.send(parent, partial));
    }
  }

  private List<Region> inAnyOrder(Region own, @Nullable Region result) {
    PartialReduction partial = new PartialReduction(schedule, true, own, result);
    tree.children(me).reversed().forEach(child -> partial.absorb(child, false));
    return List.of(partial.value());
  }

  /** Returns one partial result for each run of consecutive ranks from here down. */
  private List<Region> inRankOrder(Region own) {
    Map<Integer, Region> byFirstRank = new TreeMap<>(Map.of(me, own));
    for (int child : tree.children(me)) {
      for (int first : firstsOfRuns(child)) {
        Region partial = schedule.scratch(own.length());
        schedule.receive(child, partial);
        byFirstRank.put(first, partial);
      }
    }
    Set<Integer> firsts = firstsOfRuns(me);
    List<Region> runs = new ArrayList<>();
    byFirstRank.forEach(
        (first, partial) -> {
          Region next = partial;
          if (!firsts.contains(first)) {
            if (first == me) {
              next = schedule.scratch(own.length());
              schedule.copy(own, next);
            }
            schedule.combine(runs.removeLast(), next);
          }
          runs.add(next);
        });
    return runs;
  }

  private Set<Integer> firstsOfRuns(int top) {
    List<Integer> ranks = tree.subtree(top);
    Set<Integer> firsts = new TreeSet<>(ranks);
    ranks.forEach(rank -> firsts.remove(rank + 1));
    return firsts;
  }
}
