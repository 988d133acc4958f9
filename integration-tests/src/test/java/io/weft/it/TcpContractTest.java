package io.weft.it;

import io.weft.testkit.AssemblyContract;

class TcpContractTest extends AssemblyContract {
  @Override
  protected String assembly() {
    return "tcp";
  }
}
