package io.weft.mpi.coll.algorithms;

import io.weft.mpi.spi.Call;
import io.weft.mpi.spi.Collective;
import io.weft.mpi.spi.Region;
import io.weft.mpi.spi.Schedule;
import java.util.List;

/**
 * The collectives of an intercommunicator. Where the ranks of one group all get the same, or what
 * they give is combined, it passes between the groups once.
 *
 * <p>The call describes the local group. In the schedule the remote ranks follow the local ones.
 */
public final class IntercommAlgorithm {
  /** The call's root at the rank that is the root. The rest of its group has nothing to do. */
  public static final int LOCAL_ROOT = -1;

  private final Call call;
  private final Schedule schedule;
  private final TreeSteps local;
  private final int remoteLeader;

  private IntercommAlgorithm(Call call, Schedule schedule) {
    this.call = call;
    this.schedule = schedule;
    local = new TreeSteps(RankTree.byPlace(call.placement(), 0), call.rank(), schedule);
    remoteLeader = call.size();
  }

  /** Writes one rank's steps. */
  public static void plan(Call call, Schedule schedule) {
    IntercommAlgorithm groups = new IntercommAlgorithm(call, schedule);
    switch (call.collective()) {
      case BARRIER -> groups.barrier();
      case ALLGATHER, ALLGATHERV -> groups.allgather();
      case ALLTOALL, ALLTOALLV -> groups.direct(call.inputs(), call.outputs());
      case ALLREDUCE -> groups.allreduce();
      case REDUCE_SCATTER -> groups.reduceScatter();
      default -> {
        if (call.root() == LOCAL_ROOT) {
          groups.direct(
              call.inputs(), call.collective() == Collective.BCAST ? List.of() : call.outputs());
        } else {
          groups.withRemoteRoot(call.size() + call.root());
        }
      }
    }
  }

  private void withRemoteRoot(int root) {
    switch (call.collective()) {
      case GATHER, GATHERV -> schedule.send(root, call.input());
      case SCATTER, SCATTERV -> schedule.receive(root, call.output());
      case REDUCE -> reduceTo(root, call.input());
      case BCAST -> {
        receiveAtLeader(root, call.output());
        local.broadcast(call.output());
      }
      default ->
          throw new IllegalArgumentException("an intercommunicator has no " + call.collective());
    }
  }

  /** Exchanges each block with the remote rank of its index. */
  private void direct(List<Region> inputs, List<Region> outputs) {
    for (int i = 0; i < outputs.size(); i++) {
      schedule.receive(remoteLeader + i, outputs.get(i));
    }
    for (int i = 0; i < inputs.size(); i++) {
      schedule.send(remoteLeader + i, inputs.get(i));
    }
  }

  private void barrier() {
    local.arrive();
    if (local.atRoot()) {
      direct(List.of(Blocks.EMPTY), List.of(Blocks.EMPTY));
    }
    local.release();
  }

  private void allgather() {
    direct(List.of(call.input()), local.atRoot() ? call.outputs() : List.of());
    local.broadcast(call.outputs());
  }

  private void allreduce() {
    reduceTo(remoteLeader, call.input());
    receiveAtLeader(remoteLeader, call.output());
    local.broadcast(call.output());
  }

  private void reduceScatter() {
    Region own = Blocks.room(schedule, call.inputs());
    Region theirs = schedule.scratch(own.length());
    reduceTo(remoteLeader, own);
    receiveAtLeader(remoteLeader, theirs);
    local.scatter(Blocks.cutLike(theirs, call.inputs())::get, call.output());
  }

  private void reduceTo(int rank, Region own) {
    Region sum = schedule.scratch(own.length());
    local.reduce(call, own, sum);
    if (local.atRoot()) {
      schedule.send(rank, sum);
    }
  }

  private void receiveAtLeader(int rank, Region into) {
    if (local.atRoot()) {
      schedule.receive(rank, into);
    }
  }
}
