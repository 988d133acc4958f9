package io.weft.runtime;

import static java.util.Objects.requireNonNull;

import io.weft.Engine;
import io.weft.runtime.local.OsgiComponentRegistry;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.BundleActivator;
import org.osgi.framework.BundleContext;

/** Registers the {@link Engine} service. */
public final class Activator implements BundleActivator {
  private @Nullable NodeEngine engine;

  @Override
  public void start(BundleContext context) {
    engine = new NodeEngine(new OsgiComponentRegistry(context));
    context.registerService(Engine.class, engine, null);
  }

  @Override
  public void stop(BundleContext context) {
    requireNonNull(engine).stop();
  }
}
