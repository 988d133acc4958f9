package io.weft.component.unix;

import static java.util.Objects.requireNonNull;

import io.weft.spi.Component;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.BundleActivator;
import org.osgi.framework.BundleContext;

/** Registers the component. */
public final class Activator implements BundleActivator {
  private @Nullable UnixDriver driver;

  @Override
  public void start(BundleContext context) {
    // What a killed process leaves in the bundle's own folder is swept with the framework's.
    driver = new UnixDriver(context.getDataFile("").toPath());
    context.registerService(Component.class, driver, null);
  }

  @Override
  public void stop(BundleContext context) {
    requireNonNull(driver).close();
  }
}
