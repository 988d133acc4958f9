package io.weft.it;

class ReverseContractTest extends ShippedContract {
  @Override
  protected String assembly() {
    return "reverse";
  }
}
