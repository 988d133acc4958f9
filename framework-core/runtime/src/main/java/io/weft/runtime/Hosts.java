package io.weft.runtime;

import io.weft.ConfigException;
import io.weft.spi.Deadline;
import io.weft.spi.Dialer;
import io.weft.spi.Host;
import io.weft.spi.Link;
import io.weft.spi.Values;
import io.weft.support.Text;
import io.weft.support.link.TlsLink;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.List;

/** The local node as components see it, and the way to the rendezvous. */
final class Hosts {
  private static final Duration TIME_PER_ADDRESS = Duration.ofSeconds(10);

  /** An authenticated link to the rendezvous at that address. */
  record Dialled(Link link, InetSocketAddress address) {}

  final Shelf shelf = new Shelf();

  private final LocalNode local;

  /** Where this node is registered, and so where its relayed links go. */
  private volatile InetSocketAddress rendezvous;

  Hosts(LocalNode local) {
    this.local = local;
    this.rendezvous = local.ticket().rendezvous().getFirst();
  }

  /** Opens a link to the first of the ticket's addresses that answers. */
  Dialled findRendezvous() throws IOException {
    StringBuilder failures = new StringBuilder();
    boolean allDistrusted = true;
    for (InetSocketAddress address : local.ticket().rendezvous()) {
      try {
        Link link = dial(address, Deadline.after(TIME_PER_ADDRESS));
        rendezvous = address;
        return new Dialled(link, address);
      } catch (Refusal e) {
        allDistrusted &= e.kind == Refusal.Kind.DENIED;
        failures.append(failures.isEmpty() ? "" : "; ").append(e.reason());
      }
    }
    if (allDistrusted) {
      throw new Refusal(Refusal.Kind.DENIED, failures.toString());
    }
    throw new Refusal(
        Refusal.Kind.NO_RENDEZVOUS,
        failures + ". Check that \"weft rendezvous\" runs there and that its port is open.");
  }

  private Link dial(InetSocketAddress address, Deadline deadline) throws IOException {
    Provider driver = local.registry().require(local.site().bootstrap().driver().component());
    if (!(driver.component instanceof Dialer dialer)) {
      throw new ConfigException(driver.name() + " cannot carry the bootstrap channel");
    }
    String where = "the rendezvous at " + Text.hostPort(address);
    try {
      Link path = dialer.dial(viewFor(driver), address, deadline);
      return TlsLink.open(path, local.trust().engineToRendezvous(), deadline);
    } catch (IOException e) {
      throw e.getCause() instanceof CertificateException
          ? new Refusal(Refusal.Kind.DENIED, "cannot trust " + where + ": " + Text.reason(e))
          : new Refusal(
              Refusal.Kind.NO_RENDEZVOUS, "cannot reach " + where + ": " + Text.reason(e));
    }
  }

  Host viewFor(Provider provider) {
    return new Host() {
      @Override
      public Values settings() {
        return new Values(provider.descriptor.settings(), local.site().settings(provider.name()));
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
        try {
          return dial(rendezvous, deadline);
        } catch (Refusal e) {
          throw new IOException(e.reason()); // It fails this assembly, and not the others.
        }
      }

      @Override
      public <T extends Closeable> T keep(Class<T> type, Factory<T> factory) throws IOException {
        return shelf.keep(provider, type, factory);
      }

      @Override
      public void discard(Closeable resource) {
        shelf.discard(resource);
      }
    };
  }
}
