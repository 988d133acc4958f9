package io.weft.runtime.peer;

import io.weft.NodeName;
import io.weft.runtime.local.ComponentProvider;
import io.weft.runtime.local.LocalNode;
import io.weft.runtime.local.NetworkInterfaces;
import io.weft.runtime.local.ResourceCache;
import io.weft.runtime.signal.SetupException;
import io.weft.site.StackRequest;
import io.weft.spi.Peer;
import io.weft.trust.Credential;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** An authenticated process of another node. A restarted node is a different process. */
public final class PeerProcess {
  public final NodeName name;
  final long incarnation;

  /** The drivers for which its site file names a proxy or a login node. */
  public final List<String> gateways;

  public final PeerCredentials credentials;
  public final ResourceCache resources = new ResourceCache();
  public final RaceHistory history;
  private final NetworkInterfaces interfaces;
  private volatile PeerLocation location;

  public PeerProcess(
      LocalNode local,
      NodeName name,
      long incarnation,
      PeerCredentials credentials,
      List<String> gateways,
      PeerLocation location) {
    this.name = name;
    this.incarnation = incarnation;
    this.credentials = credentials;
    this.gateways = gateways;
    this.location = location;
    this.interfaces = local.interfaces();
    this.history = new RaceHistory(local.clock());
  }

  /** Returns the ticket that the peer holds now. */
  public Credential credential() {
    return credentials.theirs();
  }

  /** Throws if the ticket of either end has expired or been revoked. */
  public void checkTickets() throws SetupException {
    Optional<SetupException> ended = credentials.whyEnded();
    if (ended.isPresent()) {
      throw ended.get();
    }
  }

  public PeerLocation location() {
    return location;
  }

  /**
   * Takes over what a later handshake found, and returns true, if it was with this same process.
   */
  public boolean update(PeerProcess later) {
    boolean same = incarnation == later.incarnation && credentials.merge(later.credentials);
    if (same) {
      location = later.location;
      history.clear();
    }
    return same;
  }

  /**
   * Makes a request for that service, or else for a control channel, from where the peer is now.
   */
  public StackRequest request(@Nullable String service) {
    return new StackRequest(name, service, location.nat().locality());
  }

  public Peer viewFor(ComponentProvider provider) {
    return new Peer() {
      @Override
      public String name() {
        return name.toString();
      }

      @Override
      public String ticket() {
        return credentials.theirs().originId();
      }

      @Override
      public Optional<String> whyNotDial(InetAddress address) throws IOException {
        Optional<String> why = location.whyNotDial(address, interfaces.isOwn(address));
        if (why.isEmpty() && location.isBehindPeer(address) && !interfaces.isOnLink(address)) {
          return Optional.of("private to another network");
        }
        return why.isPresent() || interfaces.reaches(address)
            ? why
            : Optional.of("outside the interfaces that this node may use");
      }

      @Override
      public Optional<String> whyNotDialThroughGateway(InetAddress address) throws IOException {
        if (address.isLoopbackAddress() && !interfaces.loopbackOnly()) {
          return Optional.of("it would lead to the gateway");
        }
        return location.whyNotDial(address, false);
      }

      @Override
      public void reportDirectLink(boolean translated) {
        location.nat().report(translated);
      }

      @Override
      public <T extends Closeable> T keep(Class<T> type, Factory<T> factory) throws IOException {
        return resources.keep(provider, type, factory);
      }

      @Override
      public void discard(Closeable resource) {
        resources.discard(resource);
      }
    };
  }
}
