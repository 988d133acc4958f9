package io.weft.it;

class TlsShmContractTest extends ShippedContract {
  @Override
  protected String assembly() {
    return "tls/shm";
  }
}
