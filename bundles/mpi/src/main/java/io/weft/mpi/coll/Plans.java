package io.weft.mpi.coll;

import io.weft.internal.text.Text;
import io.weft.mpi.coll.algorithms.BetweenGroups;
import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.engine.Context;
import io.weft.mpi.engine.Peer;
import io.weft.mpi.job.Place;
import io.weft.mpi.spi.Call;
import io.weft.mpi.spi.Placement;
import io.weft.mpi.spi.Region;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.stream.Stream;

/** Makes the plans of one communicator at one rank, and keeps those that were used last. */
final class Plans {
  private static final int KEPT = 64;

  private final Context context;
  private final Placement placement;
  private final Selector selector;
  private final LinkedHashMap<Form, Prepared> kept = new LinkedHashMap<>(16, 0.75f, true);

  Plans(Context context, Algorithms algorithms) {
    this.context = context;
    List<Place> places = context.local().stream().map(Peer::place).toList();
    placement =
        Placement.of(
            places.stream().map(Place::site).toList(), places.stream().map(Place::host).toList());
    Stream<Peer> members =
        context.isInter()
            ? Stream.concat(context.local().stream(), context.remote().stream())
            : context.local().stream();
    try {
      selector = algorithms.among(members.map(peer -> peer.place().profile()).toList());
    } catch (IllegalArgumentException e) {
      throw new Fault(ErrorClass.NOT_SAME, Text.reason(e), e);
    }
  }

  Prepared get(Form form) {
    Prepared prepared = kept.get(form);
    if (prepared == null) {
      prepared = prepare(form);
      kept.put(form, prepared);
      if (kept.size() > KEPT) {
        kept.pollFirstEntry();
      }
    }
    return prepared;
  }

  private Prepared prepare(Form form) {
    try {
      Layout input = new Layout(Region.Area.INPUT, form.inputs());
      Layout output = new Layout(Region.Area.OUTPUT, form.outputs());
      return new Prepared(form, input, output, plan(form, input.regions(), output.regions()));
    } catch (Planner.Overflow e) {
      throw new Fault(ErrorClass.TRUNCATE, form.collective() + ": " + Text.reason(e), e);
    } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
      throw new Fault(ErrorClass.ARG, form.collective() + ": " + Text.reason(e), e);
    }
  }

  private Plan plan(Form form, List<Region> inputs, List<Region> outputs) {
    boolean shared = form.shared() != Form.APART;
    Call call =
        new Call(
            form.collective(),
            context.rank(),
            form.root(),
            placement,
            shared && inputs.isEmpty() ? List.of(outputs.get(form.shared())) : inputs,
            shared && outputs.isEmpty() ? List.of(inputs.get(form.shared())) : outputs,
            form.unit(),
            form.commutative());
    int peers = call.size() + (context.isInter() ? context.remote().size() : 0);
    Planner planner = new Planner(peers, call);
    Neighbourhood neighbours = form.neighbours();
    if (neighbours != null) {
      neighbours.plan(call, planner);
    } else if (!context.isInter()) {
      selector.choose(Situation.of(call)).plan(call, planner);
    } else if (form.root() != Collectives.NOBODY) {
      BetweenGroups.plan(call, planner);
    }
    return planner.finish();
  }
}
