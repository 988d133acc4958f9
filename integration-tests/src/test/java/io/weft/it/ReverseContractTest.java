package io.weft.it;

import io.weft.testkit.AssemblyContract;

class ReverseContractTest extends AssemblyContract {
  @Override
  protected String assembly() {
    return "reverse";
  }
}
