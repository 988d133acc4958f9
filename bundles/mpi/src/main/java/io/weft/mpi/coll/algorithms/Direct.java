package io.weft.mpi.coll.algorithms;

import static io.weft.mpi.spi.Collective.*;

import io.weft.mpi.spi.Call;
import io.weft.mpi.spi.Offer;
import io.weft.mpi.spi.Region;
import io.weft.mpi.spi.Schedule;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;

/** {@code direct}: each block goes straight to the rank that needs it. */
final class Direct extends BuiltInAlgorithm {
  /** How many partners a rank exchanges with at once. */
  private static final int WINDOW = 32;

  Direct() {
    super(
        "direct",
        List.of(BCAST, ALLGATHER, ALLGATHERV),
        Offer.of(GATHER, 30),
        Offer.of(GATHERV, 30),
        Offer.of(SCATTER, 30),
        Offer.of(SCATTERV, 30),
        Offer.of(ALLTOALL, 30),
        Offer.of(ALLTOALLV, 30),
        Offer.of(REDUCE_SCATTER, 30));
  }

  @Override
  public void plan(Call call, Schedule schedule) {
    switch (call.collective()) {
      case BCAST -> scatter(call, schedule, _ -> call.output());
      case SCATTER, SCATTERV -> scatter(call, schedule, call.inputs()::get);
      case GATHER, GATHERV -> gather(call, schedule);
      case ALLGATHER, ALLGATHERV -> exchange(call, schedule, _ -> call.input(), call.outputs());
      case ALLTOALL, ALLTOALLV -> exchange(call, schedule, call.inputs()::get, call.outputs());
      case REDUCE_SCATTER -> reduceScatter(call, schedule);
      default -> throw notOffered(call);
    }
  }

  private static void scatter(Call call, Schedule schedule, IntFunction<Region> blocks) {
    if (call.rank() != call.root()) {
      schedule.receive(call.root(), call.output());
      return;
    }
    Participants group = Participants.of(call);
    for (int distance = 1; distance < group.size(); distance++) {
      schedule.send(group.rank(distance), blocks.apply(group.rank(distance)));
    }
    schedule.copy(blocks.apply(call.rank()), call.output());
  }

  private static void gather(Call call, Schedule schedule) {
    if (call.rank() != call.root()) {
      schedule.send(call.root(), call.input());
      return;
    }
    Participants group = Participants.of(call);
    for (int distance = 1; distance < group.size(); distance++) {
      schedule.receive(group.rank(distance), call.outputs().get(group.rank(distance)));
    }
    schedule.copy(call.input(), call.outputs().get(call.rank()));
  }

  private static void exchange(
      Call call, Schedule schedule, IntFunction<Region> inputs, List<Region> outputs) {
    Participants group = Participants.of(call);
    for (int distance = 1; distance < group.size(); distance++) {
      schedule.send(group.rank(distance), inputs.apply(group.rank(distance)));
      schedule.receive(group.rank(-distance), outputs.get(group.rank(-distance)));
      if (distance % WINDOW == 0) {
        schedule.fence();
      }
    }
    schedule.copy(inputs.apply(call.rank()), outputs.get(call.rank()));
  }

  private static void reduceScatter(Call call, Schedule schedule) {
    List<Region> operands = new ArrayList<>();
    for (int rank = 0; rank < call.size() - 1; rank++) {
      operands.add(
          rank == call.rank() ? call.inputs().get(rank) : schedule.scratch(call.output().length()));
    }
    operands.add(call.output());
    exchange(call, schedule, call.inputs()::get, operands);
    for (int rank = call.size() - 2; rank >= 0; rank--) {
      schedule.combine(operands.get(rank), call.output());
    }
  }
}
