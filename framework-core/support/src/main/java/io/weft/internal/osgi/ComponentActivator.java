package io.weft.internal.osgi;

import io.weft.spi.Component;
import java.lang.reflect.Constructor;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleActivator;
import org.osgi.framework.BundleContext;

/**
 * The activator of every shipped component. It registers an instance of the class that the bundle's
 * {@code Weft-Component-Class} header names, and closes it at the end if it is {@link
 * AutoCloseable}.
 */
public final class ComponentActivator implements BundleActivator {
  private @Nullable Component component;

  @Override
  public void start(BundleContext context) throws ReflectiveOperationException {
    Bundle bundle = context.getBundle();
    Constructor<?> constructor =
        bundle
            .loadClass(bundle.getHeaders("").get("Weft-Component-Class"))
            .getDeclaredConstructor();
    constructor.setAccessible(true);
    component = (Component) constructor.newInstance();
    context.registerService(Component.class, component, null);
  }

  @Override
  public void stop(BundleContext context) throws Exception {
    if (component instanceof AutoCloseable resources) {
      resources.close();
    }
  }
}
