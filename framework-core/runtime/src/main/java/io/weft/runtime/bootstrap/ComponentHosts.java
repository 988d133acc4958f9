package io.weft.runtime.bootstrap;

import static java.util.Objects.requireNonNull;

import io.weft.internal.lifecycle.CleanupStack;
import io.weft.runtime.local.ComponentProvider;
import io.weft.runtime.local.LocalNode;
import io.weft.runtime.local.ResourceCache;
import io.weft.site.SiteConfig;
import io.weft.spi.Deadline;
import io.weft.spi.Host;
import io.weft.spi.Link;
import io.weft.spi.Values;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Gives each component its {@link Host} view of the node, and owns the resources kept there. */
public final class ComponentHosts {
  private final ResourceCache resources = new ResourceCache();
  private final RendezvousDialer rendezvous;

  private final LocalNode local;
  private final CleanupStack sharedCleanup = new CleanupStack();

  // Guarded by itself.
  private final Map<Class<?>, Closeable> shared = new HashMap<>();

  public ComponentHosts(LocalNode local) {
    this.local = local;
    this.rendezvous = new RendezvousDialer(local, this::viewFor);
  }

  public Host viewFor(ComponentProvider provider) {
    return new Host() {
      @Override
      public Values settings() {
        return settingsOf(provider);
      }

      @Override
      public Values settingsOf(String component) throws IOException {
        return settingsOf(local.registry().require(component));
      }

      @Override
      public String directDriver() {
        return SiteConfig.directDriver();
      }

      private Values settingsOf(ComponentProvider owner) {
        return new Values(owner.descriptor.settings(), local.site().settings(owner.name()));
      }

      @Override
      public boolean interfacesLimited() {
        return local.interfaces().limited();
      }

      @Override
      public List<InetAddress> addresses() throws IOException {
        return local.interfaces().addresses();
      }

      @Override
      public boolean reaches(InetAddress address) throws IOException {
        return local.interfaces().reaches(address);
      }

      @Override
      public Link dialRendezvous(Deadline deadline) throws IOException {
        return rendezvous.redial(null, deadline);
      }

      @Override
      public Link dialRendezvous(Way way, Deadline deadline) throws IOException {
        return rendezvous.redial(way, deadline);
      }

      @Override
      public Optional<String> gateway() {
        return rendezvous.gateway();
      }

      @Override
      public InetAddress observedAddress() {
        return rendezvous.observedAddress();
      }

      @Override
      public <T extends Closeable> T keep(Class<T> type, Factory<T> factory) throws IOException {
        return resources.keep(provider, type, factory);
      }

      @Override
      public <T extends Closeable> T share(Class<T> type, Factory<T> factory) throws IOException {
        synchronized (shared) {
          if (!shared.containsKey(type)) {
            shared.put(type, sharedCleanup.own(factory.create()));
          }
          return type.cast(requireNonNull(shared.get(type)));
        }
      }

      @Override
      public void discard(Closeable resource) {
        resources.discard(resource);
      }
    };
  }

  public RendezvousDialer dialer() {
    return rendezvous;
  }

  public void unload(ComponentProvider provider) {
    resources.clear(provider::equals);
  }

  public void close() {
    resources.close();
    sharedCleanup.close();
  }
}
