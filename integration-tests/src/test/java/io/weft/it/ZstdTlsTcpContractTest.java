package io.weft.it;

class ZstdTlsTcpContractTest extends ShippedContract {
  @Override
  protected String assembly() {
    return "zstd:level=auto/tls/tcp";
  }
}
