package io.weft.it;

import io.weft.testkit.AssemblyContract;

class TlsRelayContractTest extends AssemblyContract {
  @Override
  protected String assembly() {
    return "tls/relay";
  }
}
