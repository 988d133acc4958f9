package io.weft.it.fabrics;

import io.weft.testkit.AssemblyContract;

/** Runs in the guest of {@link RdmaGuestTest}. */
class RdmaContract extends AssemblyContract {
  @Override
  protected String assembly() {
    return "rdma";
  }

  @Override
  protected String interfaces() {
    return "lo,dummy0";
  }
}
