package io.weft.it;

class MuxResumeTlsTcpContractTest extends ShippedContract {
  @Override
  protected String assembly() {
    return "mux/resume/tls/tcp";
  }
}
