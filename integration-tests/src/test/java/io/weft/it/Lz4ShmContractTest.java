package io.weft.it;

class Lz4ShmContractTest extends ShippedContract {
  @Override
  protected String assembly() {
    return "lz4/shm";
  }
}
