package io.weft.component.rdma;

import io.weft.spi.Component;
import org.osgi.framework.BundleActivator;
import org.osgi.framework.BundleContext;

/** Registers the component. */
public final class Activator implements BundleActivator {
  @Override
  public void start(BundleContext context) {
    context.registerService(Component.class, new RdmaDriver(), null);
  }

  @Override
  public void stop(BundleContext context) {}
}
