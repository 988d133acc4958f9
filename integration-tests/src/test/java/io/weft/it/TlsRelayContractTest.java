package io.weft.it;

class TlsRelayContractTest extends ShippedContract {
  @Override
  protected String assembly() {
    return "tls/relay";
  }
}
