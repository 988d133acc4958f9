package io.weft.it;

class ParallelAutoTcpContractTest extends ShippedContract {
  @Override
  protected String assembly() {
    return "parallel:lanes=auto/tcp";
  }
}
