package io.weft.it;

import io.weft.sites.SmallJvm;
import io.weft.testkit.AssemblyContract;
import java.util.List;

/** The contract suite on a stack of Weft's own, with a second JVM that starts quickly. */
public abstract class ShippedContract extends AssemblyContract {
  @Override
  protected List<String> java(String mainClass) {
    return SmallJvm.command(mainClass);
  }
}
