package io.weft.it;

class TlsSpliceContractTest extends ShippedContract {
  @Override
  protected String assembly() {
    return "tls/splice";
  }
}
