package io.weft.it;

import io.weft.testkit.AssemblyContract;

class ZstdTlsTcpContractTest extends AssemblyContract {
  @Override
  protected String assembly() {
    return "zstd:level=auto/tls/tcp";
  }
}
