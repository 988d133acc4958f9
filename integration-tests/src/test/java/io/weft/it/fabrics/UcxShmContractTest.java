package io.weft.it.fabrics;

import io.weft.it.ShippedContract;

class UcxShmContractTest extends ShippedContract {
  @Override
  protected String assembly() {
    return "ucx:via=shm";
  }
}
