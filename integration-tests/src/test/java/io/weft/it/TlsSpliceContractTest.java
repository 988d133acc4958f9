package io.weft.it;

import io.weft.testkit.AssemblyContract;

class TlsSpliceContractTest extends AssemblyContract {
  @Override
  protected String assembly() {
    return "tls/splice";
  }
}
