package io.weft.it;

import io.weft.testkit.AssemblyContract;

class Lz4ShmContractTest extends AssemblyContract {
  @Override
  protected String assembly() {
    return "lz4/shm";
  }
}
