package io.weft.it;

class ResumeTcpContractTest extends ShippedContract {
  @Override
  protected String assembly() {
    return "resume/tcp";
  }
}
