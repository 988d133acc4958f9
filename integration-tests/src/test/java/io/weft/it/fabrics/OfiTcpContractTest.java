package io.weft.it.fabrics;

import io.weft.it.ShippedContract;

class OfiTcpContractTest extends ShippedContract {
  @Override
  protected String assembly() {
    return "ofi:via=tcp";
  }
}
