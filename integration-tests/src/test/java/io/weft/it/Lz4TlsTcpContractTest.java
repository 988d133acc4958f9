package io.weft.it;

class Lz4TlsTcpContractTest extends ShippedContract {
  @Override
  protected String assembly() {
    return "lz4/tls/tcp";
  }
}
