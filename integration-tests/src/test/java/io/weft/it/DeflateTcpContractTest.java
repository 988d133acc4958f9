package io.weft.it;

import io.weft.testkit.AssemblyContract;

class DeflateTcpContractTest extends AssemblyContract {
  @Override
  protected String assembly() {
    return "deflate:level=1/tcp";
  }
}
