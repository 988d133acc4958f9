package io.weft.it;

import io.weft.spi.Launcher;
import org.osgi.framework.Bundle;
import org.osgi.service.packageadmin.PackageAdmin;

/** Finds bundles in the launcher's framework, whose own classes do not tell which that is. */
public final class RunningBundles {
  private RunningBundles() {}

  /** Returns the bundle that has this symbolic name. */
  @SuppressWarnings("deprecation") // No newer service leads to the bundles.
  public static Bundle named(Launcher.Lease framework, String name) {
    return framework.services(PackageAdmin.class).getFirst().getBundles(name, null)[0];
  }
}
