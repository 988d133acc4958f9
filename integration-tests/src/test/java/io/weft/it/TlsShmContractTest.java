package io.weft.it;

import io.weft.testkit.AssemblyContract;

class TlsShmContractTest extends AssemblyContract {
  @Override
  protected String assembly() {
    return "tls/shm";
  }
}
