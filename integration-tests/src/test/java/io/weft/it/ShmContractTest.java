package io.weft.it;

class ShmContractTest extends ShippedContract {
  @Override
  protected String assembly() {
    return "shm";
  }
}
