package io.weft.it;

class DeflateTcpContractTest extends ShippedContract {
  @Override
  protected String assembly() {
    return "deflate:level=1/tcp";
  }
}
