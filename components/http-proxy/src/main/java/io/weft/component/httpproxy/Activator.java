package io.weft.component.httpproxy;

import io.weft.spi.Component;
import org.osgi.framework.BundleActivator;
import org.osgi.framework.BundleContext;

/** Registers the driver. */
public final class Activator implements BundleActivator {
  @Override
  public void start(BundleContext context) {
    context.registerService(Component.class, new HttpProxyDriver(), null);
  }

  @Override
  public void stop(BundleContext context) {}
}
