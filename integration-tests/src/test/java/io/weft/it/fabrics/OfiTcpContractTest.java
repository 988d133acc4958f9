package io.weft.it.fabrics;

import io.weft.testkit.AssemblyContract;

class OfiTcpContractTest extends AssemblyContract {
  @Override
  protected String assembly() {
    return "ofi:via=tcp";
  }
}
