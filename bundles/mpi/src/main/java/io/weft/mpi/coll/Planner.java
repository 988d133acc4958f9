package io.weft.mpi.coll;

import io.weft.mpi.coll.StepPlan.Kind;
import io.weft.mpi.coll.StepPlan.Step;
import io.weft.mpi.spi.Call;
import io.weft.mpi.spi.Region;
import io.weft.mpi.spi.Schedule;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Checks the steps that an algorithm writes, and derives the dependencies between them from their
 * regions.
 */
final class Planner implements Schedule {
  static final Region NOTHING = new Region(Region.Area.SCRATCH, 0, 0);
  private static final int MAX_STEPS = 1 << 22;

  private final int peers;
  private final long unit;
  private final Map<Region.Area, Long> limits = new EnumMap<>(Region.Area.class);
  private final List<Step> steps = new ArrayList<>();

  /** The transfers that no step has waited for yet. */
  private final List<Step> running = new ArrayList<>();

  private int slots;
  private boolean onlyMoves = true;

  /** Starts a plan among that many ranks, which may touch nothing past the call's blocks. */
  Planner(int peers, Call call) {
    this.peers = peers;
    this.unit = call.unit();
    call.inputs().forEach(this::allow);
    call.outputs().forEach(this::allow);
  }

  StepPlan finish() {
    fence();
    return new StepPlan(
        steps.toArray(Step[]::new), slots, limits.getOrDefault(Region.Area.SCRATCH, 0L), onlyMoves);
  }

  @Override
  public Region scratch(long bytes) {
    long aligned = (limits.getOrDefault(Region.Area.SCRATCH, 0L) + 7) & -8;
    Region region = new Region(Region.Area.SCRATCH, aligned, bytes);
    allow(region);
    return region;
  }

  @Override
  public void send(int rank, Region from) {
    add(Kind.SEND, rank, from, NOTHING);
  }

  @Override
  public void receive(int rank, Region into) {
    add(Kind.RECEIVE, rank, NOTHING, into);
  }

  @Override
  public void copy(Region from, Region into) {
    if (from.length() > into.length()) {
      throw new Overflow(from.length(), into.length());
    }
    Region filled = into.slice(0, from.length());
    if (from.length() > 0 && !from.equals(filled)) {
      add(Kind.COPY, 0, from, filled);
    }
  }

  @Override
  public void combine(Region left, Region right) {
    if (left.length() != right.length() || left.length() % unit != 0 || left.overlaps(right)) {
      throw new IllegalArgumentException(
          "cannot combine %s with %s in elements of %s bytes".formatted(left, right, unit));
    }
    if (left.length() > 0) {
      add(Kind.COMBINE, 0, left, right);
    }
  }

  @Override
  public void fence() {
    if (!running.isEmpty()) {
      add(Kind.FENCE, 0, NOTHING, NOTHING);
    }
  }

  private void add(Kind kind, int peer, Region reads, Region writes) {
    if (peer < 0 || peer >= peers) {
      throw new IllegalArgumentException("there is no rank " + peer + " among " + peers);
    }
    if (writes.area() == Region.Area.INPUT && writes.length() > 0) {
      throw new IllegalArgumentException("a step writes to the send buffer");
    }
    if (steps.size() == MAX_STEPS) {
      throw new IllegalArgumentException("a schedule has more than " + MAX_STEPS + " steps");
    }
    IntStream.Builder after = IntStream.builder();
    running.removeIf(
        earlier -> {
          boolean awaited =
              kind == Kind.FENCE
                  || earlier.writes().overlaps(reads)
                  || earlier.writes().overlaps(writes)
                  || earlier.reads().overlaps(writes);
          if (awaited) {
            after.add(earlier.slot());
          }
          return awaited;
        });
    Step step = new Step(kind, peer, within(reads), within(writes), after.build().toArray(), slots);
    steps.add(step);
    onlyMoves &= kind != Kind.COMBINE && !reads.overlaps(writes);
    if (kind == Kind.SEND || kind == Kind.RECEIVE) {
      running.add(step);
      slots++;
    }
  }

  private Region within(Region region) {
    if (region.length() == 0) {
      return NOTHING;
    }
    if (region.end() > limits.getOrDefault(region.area(), 0L)) {
      throw new IllegalArgumentException(region + " goes past the end of its area");
    }
    return region;
  }

  private void allow(Region region) {
    limits.merge(region.area(), region.end(), Math::max);
  }

  /** A rank's own block is longer than the room that it has for it. */
  static final class Overflow extends IllegalArgumentException {
    private static final long serialVersionUID = 1;

    Overflow(long bytes, long room) {
      super("a block of " + bytes + " bytes does not fit in " + room);
    }
  }
}
