package io.weft.it;

class ParallelTlsTcpContractTest extends ShippedContract {
  @Override
  protected String assembly() {
    return "parallel:lanes=3/tls/tcp";
  }
}
