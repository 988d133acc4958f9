package io.weft.it;

class Lz4TcpContractTest extends ShippedContract {
  @Override
  protected String assembly() {
    return "lz4/tcp";
  }
}
