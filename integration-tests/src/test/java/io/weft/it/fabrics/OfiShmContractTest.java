package io.weft.it.fabrics;

import io.weft.testkit.AssemblyContract;

class OfiShmContractTest extends AssemblyContract {
  @Override
  protected String assembly() {
    return "ofi:via=shm";
  }
}
