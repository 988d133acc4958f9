package io.weft.it.fabrics;

import io.weft.it.ShippedContract;

/** Runs in the guest of {@link RdmaGuestTest}. */
class RdmaContract extends ShippedContract {
  @Override
  protected String assembly() {
    return "rdma";
  }

  @Override
  protected String interfaces() {
    return "lo,dummy0";
  }
}
