package io.weft.runtime;

import static java.util.Objects.requireNonNull;

import io.weft.internal.lifecycle.CleanupStack;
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

/** What a node keeps for its components, and what each of them sees of it. */
final class Hosts {

  private final Shelf shelf = new Shelf();
  private final RendezvousDialler rendezvous;

  private final LocalNode local;
  private final CleanupStack sharedScope = new CleanupStack();

  // Guarded by itself.
  private final Map<Class<?>, Closeable> shared = new HashMap<>();

  Hosts(LocalNode local) {
    this.local = local;
    this.rendezvous = new RendezvousDialler(local, this::viewFor);
  }

  Host viewFor(Provider provider) {
    return new HostView(provider);
  }

  RendezvousDialler dialler() {
    return rendezvous;
  }

  void unload(Provider provider) {
    shelf.clear(provider::equals);
  }

  void close() {
    shelf.close();
    sharedScope.close();
  }

  /** The local node, as one component sees it. */
  private final class HostView implements Host {
    private final Provider provider;

    HostView(Provider provider) {
      this.provider = provider;
    }

    @Override
    public Values settings() {
      return settingsOf(provider);
    }

    @Override
    public Values settingsOf(String component) throws IOException {
      return settingsOf(local.registry().require(component));
    }

    private Values settingsOf(Provider owner) {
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
      return shelf.keep(provider, type, factory);
    }

    @Override
    public <T extends Closeable> T share(Class<T> type, Factory<T> factory) throws IOException {
      synchronized (shared) {
        if (!shared.containsKey(type)) {
          shared.put(type, sharedScope.own(factory.create()));
        }
        return type.cast(requireNonNull(shared.get(type)));
      }
    }

    @Override
    public void discard(Closeable resource) {
      shelf.discard(resource);
    }
  }
}
