package io.weft.runtime;

import io.weft.spi.Deadline;
import io.weft.spi.Host;
import io.weft.spi.Link;
import io.weft.spi.Values;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.util.List;
import java.util.Optional;

/** The local node, as one component sees it. */
record HostView(LocalNode local, Hosts hosts, Provider provider) implements Host {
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
    return hosts.rendezvous.redial(null, deadline);
  }

  @Override
  public Link dialRendezvous(Way way, Deadline deadline) throws IOException {
    return hosts.rendezvous.redial(way, deadline);
  }

  @Override
  public Optional<String> gateway() {
    return hosts.rendezvous.gateway();
  }

  @Override
  public InetAddress observedAddress() {
    return hosts.rendezvous.observed;
  }

  @Override
  public <T extends Closeable> T keep(Class<T> type, Factory<T> factory) throws IOException {
    return hosts.shelf.keep(provider, type, factory);
  }

  @Override
  public <T extends Closeable> T share(Class<T> type, Factory<T> factory) throws IOException {
    return hosts.share(type, factory);
  }

  @Override
  public void discard(Closeable resource) {
    hosts.shelf.discard(resource);
  }
}
