package io.weft.it;

import io.weft.testkit.AssemblyContract;

class TlsTcpContractTest extends AssemblyContract {
  @Override
  protected String assembly() {
    return "tls/tcp";
  }
}
