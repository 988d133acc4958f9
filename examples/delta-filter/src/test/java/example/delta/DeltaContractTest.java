package example.delta;

import io.weft.testkit.AssemblyContract;

/** The manifest in target/classes makes that folder a bundle of the class path. */
class DeltaContractTest extends AssemblyContract {
  @Override
  protected String assembly() {
    return "delta/tcp";
  }
}
