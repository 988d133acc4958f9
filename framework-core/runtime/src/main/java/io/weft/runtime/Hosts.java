package io.weft.runtime;

import static java.util.Objects.requireNonNull;

import io.weft.spi.Host;
import io.weft.spi.Keeper;
import java.io.Closeable;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;

/** What a node keeps for its components, and what each of them sees of it. */
final class Hosts {

  final Shelf shelf = new Shelf();
  final RendezvousDialler rendezvous;

  private final LocalNode local;
  private final Scope sharedScope = new Scope();

  // Guarded by itself.
  private final Map<Class<?>, Closeable> shared = new HashMap<>();

  Hosts(LocalNode local) {
    this.local = local;
    this.rendezvous = new RendezvousDialler(local, this::viewFor);
  }

  Host viewFor(Provider provider) {
    return new HostView(local, this, provider);
  }

  <T extends Closeable> T share(Class<T> type, Keeper.Factory<T> factory) throws IOException {
    synchronized (shared) {
      if (!shared.containsKey(type)) {
        shared.put(type, sharedScope.own(factory.create()));
      }
      return type.cast(requireNonNull(shared.get(type)));
    }
  }

  void close() {
    shelf.close();
    sharedScope.close();
  }
}
