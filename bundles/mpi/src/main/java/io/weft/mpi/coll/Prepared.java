package io.weft.mpi.coll;

import io.weft.mpi.spi.Collective;

/** A plan, with the way from a program's buffers to its regions. It is immutable. */
record Prepared(Form form, Layout input, Layout output, Plan plan) {
  /** Says whether the output buffer holds something that must survive, or be read. */
  boolean readsOutput() {
    return form.collective() == Collective.EXSCAN
        || (form.shared() != Form.APART && form.collective() != Collective.BCAST);
  }
}
