package io.weft.launcher;

import java.io.File;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.osgi.framework.BundleActivator;
import org.osgi.framework.Constants;
import org.osgi.framework.connect.ConnectContent;
import org.osgi.framework.connect.ConnectModule;
import org.osgi.framework.connect.ModuleConnector;

/**
 * Gives bundles the class loader of the class path, through OSGi Connect. Felix still starts and
 * stops them. The JVM links classes and lambdas ahead of time only in its own class loaders.
 */
final class HostClassConnector implements ModuleConnector {
  private final ClassLoader host;
  private final Map<String, ConnectModule> byLocation = new ConcurrentHashMap<>();

  HostClassConnector(ClassLoader host) {
    this.host = host;
  }

  /** Returns the location under which Felix can then install the bundle. */
  String add(ManifestHeaders manifest) {
    Map<String, String> headers = new HashMap<>();
    for (Map.Entry<Object, Object> header : manifest.values().entrySet()) {
      headers.put(header.getKey().toString(), header.getValue().toString());
    }
    // The host's class loader would ignore the wires, so Felix need not compute them.
    headers.remove(Constants.IMPORT_PACKAGE);
    String location = "class-path:" + manifest.symbolicName();
    byLocation.put(location, new HeadersOnly(headers, host));
    return location;
  }

  @Override
  public Optional<ConnectModule> connect(String location) {
    return Optional.ofNullable(byLocation.get(location));
  }

  @Override
  public void initialize(File storage, Map<String, String> configuration) {}

  @Override
  public Optional<BundleActivator> newBundleActivator() {
    return Optional.empty();
  }

  /** A bundle with no entries of its own. Its class loader finds its classes and resources. */
  private record HeadersOnly(Map<String, String> headers, ClassLoader loader)
      implements ConnectModule, ConnectContent {
    @Override
    public ConnectContent getContent() {
      return this;
    }

    @Override
    public Optional<Map<String, String>> getHeaders() {
      return Optional.of(headers);
    }

    @Override
    public Optional<ClassLoader> getClassLoader() {
      return Optional.of(loader);
    }

    @Override
    public Iterable<String> getEntries() {
      return List.of();
    }

    @Override
    public Optional<ConnectEntry> getEntry(String path) {
      return Optional.empty();
    }

    @Override
    public void open() {}

    @Override
    public void close() {}
  }
}
