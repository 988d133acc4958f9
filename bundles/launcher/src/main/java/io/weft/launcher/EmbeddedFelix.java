package io.weft.launcher;

import io.weft.ConfigException;
import io.weft.Engine;
import io.weft.internal.log.Log;
import io.weft.internal.text.Text;
import io.weft.spi.BundleSource;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.apache.felix.framework.Felix;
import org.apache.felix.framework.Logger;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.BundleException;
import org.osgi.framework.Constants;
import org.osgi.framework.InvalidSyntaxException;
import org.osgi.framework.ServiceReference;

/**
 * An Apache Felix framework with the bundles of the class path and of a plug-in folder. It is not
 * thread-safe.
 */
final class EmbeddedFelix implements AutoCloseable {
  private static final Log LOG = Log.sanitizing("io.weft.launcher");
  private static final long STOP_TIMEOUT_MILLIS = 20_000;

  private final Felix felix;
  private final HostClassConnector connector;
  private final ClassPathBundles classPath;
  private final List<Bundle> services = new ArrayList<>();
  private @Nullable PluginFolder plugins;

  EmbeddedFelix(Path storage, ClassPathBundles classPath) {
    Map<String, Object> config = new HashMap<>();
    config.put(Constants.FRAMEWORK_STORAGE, storage.toString());
    config.put(Constants.FRAMEWORK_SYSTEMPACKAGES_EXTRA, classPath.hostExports());
    config.put("felix.cache.locking", "false"); // the folder is private
    config.put("felix.service.urlhandlers", "false"); // they belong to the host program
    config.put("felix.resolver.parallelism", "1"); // else a thread for each core
    // Felix's own list has versions in the locale's digits, which it may then fail to parse.
    config.put(Constants.FRAMEWORK_SYSTEMPACKAGES, "${osgi-exports}," + jdkPackages());
    config.put("felix.systempackages.substitution", "true");
    config.put("felix.log.logger", new FelixLog());
    this.connector = new HostClassConnector(classPath.loader());
    this.felix = new Felix(config, connector);
    this.classPath = classPath;
  }

  private static String jdkPackages() {
    Set<String> packages = new TreeSet<>();
    for (Module module : ModuleLayer.boot().modules()) {
      if (module.getName().startsWith("java.") || module.getName().startsWith("jdk.")) {
        module.getPackages().stream().filter(module::isExported).forEach(packages::add);
      }
    }
    return String.join(",", packages);
  }

  /** Starts the framework, the runtime and the plug-ins. */
  Engine start(Path pluginFolder) throws BundleException, ConfigException {
    felix.start();
    BundleContext context = felix.getBundleContext();
    for (ClassPathBundles.Entry entry : classPath.bundles()) {
      Bundle bundle =
          context.installBundle(
              entry.usesHostLoader() ? connector.add(entry.headers()) : entry.location());
      if (entry.isService()) {
        services.add(bundle);
      }
    }
    PluginFolder folder = new PluginFolder(pluginFolder, context, classPath.problems());
    plugins = folder;
    context.registerService(BundleSource.class, folder, null);
    for (Bundle service : services) {
      try {
        service.start(Bundle.START_TRANSIENT);
      } catch (BundleException e) {
        throw new ConfigException(
            service.getSymbolicName() + " on the class path " + BundleDiagnostics.of(e), e);
      }
    }
    // Only now, so that the runtime is never wired to a plug-in that may be removed.
    folder.refresh();
    ServiceReference<Engine> reference = context.getServiceReference(Engine.class);
    Engine engine = reference == null ? null : context.getService(reference);
    if (engine == null) {
      throw new ConfigException(
          "weft-runtime is not on the class path: add it, and keep each of Weft's jars a file of"
              + " its own, neither merged with others nor nested in one");
    }
    return engine;
  }

  /** Returns those of the highest ranking first. Any thread may call it. */
  <T> List<T> services(Class<T> type) {
    BundleContext context = felix.getBundleContext();
    try {
      return context.getServiceReferences(type, null).stream()
          .sorted(Comparator.reverseOrder())
          .map(context::getService)
          .filter(Objects::nonNull)
          .toList();
    } catch (InvalidSyntaxException e) {
      throw new AssertionError("there is no filter", e);
    }
  }

  void scanPlugins() {
    if (plugins != null) {
      plugins.refresh();
    }
  }

  @Override
  public void close() throws BundleException {
    if (plugins != null) {
      plugins.stopScanning();
    }
    // The runtime goes first: it still needs the components to deliver what was written.
    for (Bundle service : services.reversed()) {
      try {
        service.stop(Bundle.STOP_TRANSIENT);
      } catch (BundleException | IllegalStateException e) {
        LOG.warn(service.getSymbolicName() + " did not stop cleanly: " + Text.reason(e));
      }
    }
    felix.stop();
    try {
      felix.waitForStop(STOP_TIMEOUT_MILLIS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Felix's own logger prints to standard output, which belongs to the host program. */
  private static final class FelixLog extends Logger {
    @Override
    protected void doLog(int level, String message, @Nullable Throwable failure) {
      LOG.warn("Felix: " + message + (failure == null ? "" : " (" + Text.reason(failure) + ")"));
    }
  }
}
