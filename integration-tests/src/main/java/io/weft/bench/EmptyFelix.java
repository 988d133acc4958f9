package io.weft.bench;

import java.util.Map;
import org.apache.felix.framework.FrameworkFactory;
import org.osgi.framework.BundleException;
import org.osgi.framework.launch.Framework;

/**
 * A process that starts and stops Felix with no bundle: the lower bound for any command of Weft.
 */
final class EmptyFelix {
  private EmptyFelix() {}

  /** Takes the folder for the cache. */
  public static void main(String[] args) throws BundleException, InterruptedException {
    Framework felix =
        new FrameworkFactory()
            .newFramework(
                Map.of(
                    "org.osgi.framework.storage", args[0], "felix.service.urlhandlers", "false"));
    felix.start();
    felix.stop();
    felix.waitForStop(0);
  }
}
