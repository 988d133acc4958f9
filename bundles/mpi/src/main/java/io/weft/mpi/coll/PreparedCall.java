package io.weft.mpi.coll;

import io.weft.mpi.spi.Collective;

/** A plan, with the layouts that map a program's buffers to its regions. It is immutable. */
record PreparedCall(CallShape shape, BlockLayout input, BlockLayout output, StepPlan plan) {
  /** Says whether the output buffer holds something that must survive, or be read. */
  boolean readsOutput() {
    return shape.collective() == Collective.EXSCAN
        || (shape.shared() != CallShape.APART && shape.collective() != Collective.BCAST);
  }
}
