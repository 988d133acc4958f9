package io.weft.it.fabrics;

import io.weft.it.ShippedContract;

class OfiShmContractTest extends ShippedContract {
  @Override
  protected String assembly() {
    return "ofi:via=shm";
  }
}
