package io.weft.it.fabrics;

import io.weft.it.ShippedContract;

class UcxTcpContractTest extends ShippedContract {
  @Override
  protected String assembly() {
    return "ucx:via=tcp";
  }
}
