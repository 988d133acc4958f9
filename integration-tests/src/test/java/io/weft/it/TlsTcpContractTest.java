package io.weft.it;

class TlsTcpContractTest extends ShippedContract {
  @Override
  protected String assembly() {
    return "tls/tcp";
  }
}
