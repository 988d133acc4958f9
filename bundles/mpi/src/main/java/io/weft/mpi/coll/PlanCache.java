package io.weft.mpi.coll;

import io.weft.internal.text.Text;
import io.weft.mpi.coll.algorithms.IntercommAlgorithm;
import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.engine.Context;
import io.weft.mpi.job.RankLocation;
import io.weft.mpi.p2p.RankPeer;
import io.weft.mpi.spi.Call;
import io.weft.mpi.spi.Placement;
import io.weft.mpi.spi.Region;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.stream.Stream;

/** Makes the plans of one communicator at one rank, and caches the most recently used. */
final class PlanCache {
  private static final int CAPACITY = 64;

  private final Context context;
  private final Placement placement;
  private final AlgorithmSelector selector;
  private final LinkedHashMap<CallShape, PreparedCall> cache = new LinkedHashMap<>(16, 0.75f, true);

  PlanCache(Context context, AlgorithmRegistry algorithms) {
    this.context = context;
    List<RankLocation> places = context.local().stream().map(RankPeer::location).toList();
    placement =
        Placement.of(
            places.stream().map(RankLocation::site).toList(),
            places.stream().map(RankLocation::host).toList());
    Stream<RankPeer> members =
        context.isInter()
            ? Stream.concat(context.local().stream(), context.remote().stream())
            : context.local().stream();
    try {
      selector = algorithms.among(members.map(peer -> peer.location().profile()).toList());
    } catch (IllegalArgumentException e) {
      throw new Fault(ErrorClass.NOT_SAME, Text.reason(e), e);
    }
  }

  PreparedCall get(CallShape shape) {
    PreparedCall prepared = cache.get(shape);
    if (prepared == null) {
      prepared = prepare(shape);
      cache.put(shape, prepared);
      if (cache.size() > CAPACITY) {
        cache.pollFirstEntry();
      }
    }
    return prepared;
  }

  private PreparedCall prepare(CallShape shape) {
    try {
      BlockLayout input = new BlockLayout(Region.Area.INPUT, shape.inputs());
      BlockLayout output = new BlockLayout(Region.Area.OUTPUT, shape.outputs());
      return new PreparedCall(shape, input, output, plan(shape, input.regions(), output.regions()));
    } catch (ArithmeticException e) {
      throw new Fault(ErrorClass.COUNT, "the items span more than 2^63 bytes", e);
    } catch (Planner.Overflow e) {
      throw new Fault(ErrorClass.TRUNCATE, shape.collective() + ": " + Text.reason(e), e);
    } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
      throw new Fault(ErrorClass.ARG, shape.collective() + ": " + Text.reason(e), e);
    }
  }

  private StepPlan plan(CallShape shape, List<Region> inputs, List<Region> outputs) {
    boolean shared = shape.shared() != CallShape.APART;
    Call call =
        new Call(
            shape.collective(),
            context.rank(),
            shape.root(),
            placement,
            shared && inputs.isEmpty() ? List.of(outputs.get(shape.shared())) : inputs,
            shared && outputs.isEmpty() ? List.of(inputs.get(shape.shared())) : outputs,
            shape.unit(),
            shape.commutative());
    int peers = call.size() + (context.isInter() ? context.remote().size() : 0);
    Planner planner = new Planner(peers, call);
    Neighbourhood neighbours = shape.neighbours();
    if (neighbours != null) {
      neighbours.plan(call, planner);
    } else if (!context.isInter()) {
      selector.choose(SelectionCriteria.of(call)).plan(call, planner);
    } else if (shape.root() != Collectives.NOT_INVOLVED) {
      IntercommAlgorithm.plan(call, planner);
    }
    return planner.finish();
  }
}
