package io.weft.mpi.coll;

import io.weft.mpi.spi.Region;
import java.util.List;

/**
 * A finished schedule: its steps in the order in which they start, each with the earlier transfers
 * that it waits for. It is immutable and names no buffer.
 */
final class StepPlan {
  enum Kind {
    SEND,
    RECEIVE,
    COPY,
    COMBINE,
    /** Does nothing but wait. The last step is one, and waits for all that is left. */
    FENCE
  }

  /** One step. It has {@link Planner#NOTHING} for a region that it lacks. */
  static final class Step {
    final Kind kind;
    final int peer;
    final Region reads;
    final Region writes;

    /** The slots of the transfers that must have ended. Each is awaited by exactly one step. */
    final int[] after;

    /** Where a transfer is kept while it runs. */
    final int slot;

    Step(Kind kind, int peer, Region reads, Region writes, int[] after, int slot) {
      this.kind = kind;
      this.peer = peer;
      this.reads = reads;
      this.writes = writes;
      this.after = after;
      this.slot = slot;
    }
  }

  final Step[] steps;
  final int slots;
  final long scratchBytes;

  StepPlan(List<Step> steps, int slots, long scratchBytes) {
    this.steps = steps.toArray(Step[]::new);
    this.slots = slots;
    this.scratchBytes = scratchBytes;
  }
}
