package io.weft.it;

import io.weft.testkit.AssemblyContract;

class MuxResumeTlsTcpContractTest extends AssemblyContract {
  @Override
  protected String assembly() {
    return "mux/resume/tls/tcp";
  }
}
