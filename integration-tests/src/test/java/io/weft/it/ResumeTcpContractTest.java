package io.weft.it;

import io.weft.testkit.AssemblyContract;

class ResumeTcpContractTest extends AssemblyContract {
  @Override
  protected String assembly() {
    return "resume/tcp";
  }
}
