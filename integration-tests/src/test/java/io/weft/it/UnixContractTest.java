package io.weft.it;

class UnixContractTest extends ShippedContract {
  @Override
  protected String assembly() {
    return "unix";
  }
}
