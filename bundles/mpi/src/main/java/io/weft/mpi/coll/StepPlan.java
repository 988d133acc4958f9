package io.weft.mpi.coll;

import io.weft.mpi.spi.Region;

/**
 * A finished schedule: its steps in the order in which they start, each with the earlier transfers
 * that it waits for. It is immutable and names no buffer.
 *
 * @param onlyMoves whether no step combines, or copies between regions that overlap, so that each
 *     can work a piece at a time
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
record StepPlan(Step[] steps, int slots, long scratchBytes, boolean onlyMoves) {
  enum Kind {
    SEND,
    RECEIVE,
    COPY,
    COMBINE,
    /** Does nothing but wait. The last step is one, and waits for all that is left. */
    FENCE
  }

  /**
   * One step. It has {@link Planner#NOTHING} for a region that it lacks.
   *
   * @param after the slots of the transfers that must have ended. Exactly one step awaits each.
   * @param slot where a transfer is kept while it runs
   */
  record Step(Kind kind, int peer, Region reads, Region writes, int[] after, int slot) {
    /** Tells whether it waits for the transfer that started just before it. */
    boolean awaits(Step earlier) {
      return after.length > 0 && after[after.length - 1] == earlier.slot;
    }
  }
}
