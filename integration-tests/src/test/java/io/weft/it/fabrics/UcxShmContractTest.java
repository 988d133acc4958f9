package io.weft.it.fabrics;

import io.weft.testkit.AssemblyContract;

class UcxShmContractTest extends AssemblyContract {
  @Override
  protected String assembly() {
    return "ucx:via=shm";
  }
}
