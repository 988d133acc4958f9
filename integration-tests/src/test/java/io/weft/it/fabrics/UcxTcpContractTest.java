package io.weft.it.fabrics;

import io.weft.testkit.AssemblyContract;

class UcxTcpContractTest extends AssemblyContract {
  @Override
  protected String assembly() {
    return "ucx:via=tcp";
  }
}
