package io.weft.it;

import io.weft.testkit.AssemblyContract;

class ParallelTlsTcpContractTest extends AssemblyContract {
  @Override
  protected String assembly() {
    return "parallel:lanes=3/tls/tcp";
  }
}
