package io.weft.it;

import io.weft.testkit.AssemblyContract;

class MuxTcpContractTest extends AssemblyContract {
  @Override
  protected String assembly() {
    return "mux/tcp";
  }
}
