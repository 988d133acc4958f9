package io.weft.it;

class MuxTcpContractTest extends ShippedContract {
  @Override
  protected String assembly() {
    return "mux/tcp";
  }
}
