package io.weft.it;

import io.weft.testkit.AssemblyContract;

class ParallelAutoTcpContractTest extends AssemblyContract {
  @Override
  protected String assembly() {
    return "parallel:lanes=auto/tcp";
  }
}
