package io.weft.it;

import io.weft.testkit.AssemblyContract;

class ShmContractTest extends AssemblyContract {
  @Override
  protected String assembly() {
    return "shm";
  }
}
