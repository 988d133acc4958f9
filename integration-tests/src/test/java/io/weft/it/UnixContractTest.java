package io.weft.it;

import io.weft.testkit.AssemblyContract;

class UnixContractTest extends AssemblyContract {
  @Override
  protected String assembly() {
    return "unix";
  }
}
