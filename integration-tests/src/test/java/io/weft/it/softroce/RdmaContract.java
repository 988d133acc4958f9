package io.weft.it.softroce;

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

  /** Within one JVM a wrong remote address could still be valid memory. */
  @Override
  protected boolean throughSecondJvm() {
    return true;
  }
}
