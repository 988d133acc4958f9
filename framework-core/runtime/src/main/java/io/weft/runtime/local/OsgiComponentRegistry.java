package io.weft.runtime.local;

import io.weft.Engine;
import io.weft.internal.text.Text;
import io.weft.spi.BundleSource;
import io.weft.spi.Component;
import io.weft.spi.Descriptor;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.BundleEvent;
import org.osgi.framework.BundleException;
import org.osgi.framework.ServiceReference;
import org.osgi.framework.SynchronousBundleListener;
import org.osgi.util.tracker.ServiceTracker;
import org.osgi.util.tracker.ServiceTrackerCustomizer;

/** Finds components in the service registry, and starts a bundle when its component is needed. */
public final class OsgiComponentRegistry implements ComponentRegistry {
  private static final String COMPONENT_HEADER = "Weft-Component";

  private static final String PEERS_HEADER = "Weft-Peers";

  private static final Comparator<ComponentProvider> PREFERENCE =
      Comparator.comparing((ComponentProvider provider) -> provider.whyUnusable().isEmpty())
          .thenComparingInt(provider -> provider.descriptor.score());

  private record Listing(List<Engine.Installed> components, List<String> problems)
      implements Engine.Inventory {}

  private record Entry(Descriptor descriptor, String bundle, Optional<String> whyUnused)
      implements Engine.Installed {}

  private final BundleContext context;
  private final ServiceTracker<Component, ComponentProvider> tracker;
  private final List<ComponentProvider> providers = new CopyOnWriteArrayList<>();
  private final Map<Long, String> faultsByBundle = new ConcurrentHashMap<>();

  /** Bundles that were stopped from outside, which the registry does not start again. */
  private final Set<Long> stoppedBundles = ConcurrentHashMap.newKeySet();

  /** Replaced, not cleared, on any change, so that a look-up under way cannot leave a stale one. */
  private volatile Map<String, ComponentProvider> chosen = new ConcurrentHashMap<>();

  /** The answers of {@link #needsOneNamespace}, replaced as {@link #chosen} is. */
  private volatile Map<String, Boolean> confined = new ConcurrentHashMap<>();

  private volatile Consumer<ComponentProvider> onUnload = _ -> {};

  public OsgiComponentRegistry(BundleContext context) {
    this.context = context;
    this.tracker = new ServiceTracker<>(context, Component.class, new ServiceEvents());
  }

  /** Starts to track. {@code onUnload} runs before a component's bundle has stopped. */
  public void open(Consumer<ComponentProvider> onUnload) {
    this.onUnload = onUnload;
    context.addBundleListener((SynchronousBundleListener) this::bundleChanged);
    tracker.open();
  }

  public void close() {
    tracker.close();
  }

  private void bundleChanged(BundleEvent event) {
    long id = event.getBundle().getBundleId();
    switch (event.getType()) {
      case BundleEvent.STOPPING -> stoppedBundles.add(id);
      case BundleEvent.STARTING, BundleEvent.UPDATED, BundleEvent.UNINSTALLED -> {
        stoppedBundles.remove(id);
        faultsByBundle.remove(id);
      }
      default -> {}
    }
    confined = new ConcurrentHashMap<>();
    chosen = new ConcurrentHashMap<>();
  }

  @Override
  public Optional<ComponentProvider> provider(String name) {
    ComponentProvider known = chosen.get(name);
    if (known != null) {
      return Optional.of(known);
    }
    startBundles(name::equals);
    if (best(name).isEmpty()) {
      withSource(BundleSource::refresh);
      startBundles(name::equals);
    }
    Map<String, ComponentProvider> cache = chosen;
    Optional<ComponentProvider> best = best(name);
    best.ifPresent(provider -> cache.put(name, provider));
    return best;
  }

  @Override
  public boolean needsOneNamespace(String name) {
    Map<String, Boolean> cache = confined;
    Boolean known = cache.get(name);
    if (known == null) {
      known = false;
      for (Bundle bundle : context.getBundles()) {
        known |=
            name.equals(announced(bundle).orElse(null))
                && "same-network-namespace".equals(bundle.getHeaders("").get(PEERS_HEADER));
      }
      cache.put(name, known);
    }
    return known;
  }

  @Override
  public List<String> names() {
    Set<String> names = new TreeSet<>();
    providers.forEach(provider -> names.add(provider.name()));
    for (Bundle bundle : context.getBundles()) {
      if (!stoppedBundles.contains(bundle.getBundleId())) {
        announced(bundle).ifPresent(names::add);
      }
    }
    return List.copyOf(names);
  }

  public Engine.Inventory inventory() {
    withSource(BundleSource::refresh);
    startBundles(_ -> true);
    List<Engine.Installed> installed =
        providers.stream()
            .sorted(
                Comparator.comparing(ComponentProvider::name).thenComparing(PREFERENCE.reversed()))
            .map(p -> (Engine.Installed) new Entry(p.descriptor, p.bundle, whyUnused(p)))
            .toList();
    return new Listing(installed, problems());
  }

  private Optional<String> whyUnused(ComponentProvider provider) {
    return provider
        .whyUnusable()
        .or(
            () ->
                best(provider.name())
                    .filter(best -> !best.equals(provider))
                    .map(best -> best.bundle + " serves, with score " + best.descriptor.score()));
  }

  @Override
  public List<String> problems() {
    List<String> problems = new ArrayList<>(faultsByBundle.values());
    withSource(source -> problems.addAll(source.problems()));
    return problems;
  }

  private Optional<ComponentProvider> best(String name) {
    return providers.stream().filter(provider -> provider.name().equals(name)).max(PREFERENCE);
  }

  private void startBundles(Predicate<String> wanted) {
    for (Bundle bundle : context.getBundles()) {
      if (announced(bundle).filter(wanted).isPresent()
          && !stoppedBundles.contains(bundle.getBundleId())) {
        try {
          bundle.start(Bundle.START_TRANSIENT);
        } catch (BundleException | IllegalStateException e) {
          recordFault(bundle, e.getCause() != null ? e.getCause() : e);
        }
      }
    }
  }

  private void recordFault(Bundle bundle, Throwable cause) {
    if (bundle.getState() != Bundle.UNINSTALLED) {
      faultsByBundle.put(
          bundle.getBundleId(), describe(bundle) + " cannot start: " + Text.printable("" + cause));
    }
  }

  private void withSource(Consumer<BundleSource> action) {
    ServiceReference<BundleSource> reference = context.getServiceReference(BundleSource.class);
    BundleSource source = reference == null ? null : context.getService(reference);
    if (source != null) {
      try {
        action.accept(source);
      } finally {
        context.ungetService(reference);
      }
    }
  }

  private static Optional<String> announced(Bundle bundle) {
    return Optional.ofNullable(bundle.getHeaders("").get(COMPONENT_HEADER));
  }

  private static String describe(Bundle bundle) {
    return bundle.getSymbolicName() + " " + bundle.getVersion();
  }

  private final class ServiceEvents
      implements ServiceTrackerCustomizer<Component, ComponentProvider> {
    @Override
    public @Nullable ComponentProvider addingService(ServiceReference<Component> reference) {
      Bundle bundle = reference.getBundle();
      try {
        ComponentProvider provider =
            new ComponentProvider(context.getService(reference), describe(bundle));
        providers.add(provider);
        chosen = new ConcurrentHashMap<>();
        return provider;
      } catch (RuntimeException | LinkageError e) {
        context.ungetService(reference);
        recordFault(bundle, e);
        return null;
      }
    }

    @Override
    public void modifiedService(
        ServiceReference<Component> reference, ComponentProvider provider) {}

    @Override
    public void removedService(ServiceReference<Component> reference, ComponentProvider provider) {
      provider.markUnloaded();
      providers.remove(provider);
      chosen = new ConcurrentHashMap<>();
      onUnload.accept(provider);
      context.ungetService(reference);
    }
  }
}
