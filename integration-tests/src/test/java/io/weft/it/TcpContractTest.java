package io.weft.it;

class TcpContractTest extends ShippedContract {
  @Override
  protected String assembly() {
    return "tcp";
  }
}
