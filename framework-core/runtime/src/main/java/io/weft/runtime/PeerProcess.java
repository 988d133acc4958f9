package io.weft.runtime;

import io.weft.NodeName;
import io.weft.site.StackRequest;
import io.weft.spi.Peer;
import io.weft.trust.Credential;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One authenticated incarnation of another node. */
final class PeerProcess {
  final NodeName name;
  final long incarnation;

  /** The drivers for which its site file names a proxy or a login node. */
  final List<String> gateways;

  private final Standing standing;
  private final Shelf shelf = new Shelf();
  private final PathMemory paths;
  private final Interfaces interfaces;
  private volatile Whereabouts whereabouts;

  PeerProcess(
      LocalNode local,
      NodeName name,
      long incarnation,
      Standing standing,
      List<String> gateways,
      Whereabouts whereabouts) {
    this.name = name;
    this.incarnation = incarnation;
    this.standing = standing;
    this.gateways = gateways;
    this.whereabouts = whereabouts;
    this.interfaces = local.interfaces();
    this.paths = new PathMemory(local.clock());
  }

  Standing credentials() {
    return standing;
  }

  /** Returns the ticket that the peer holds now. */
  Credential credential() {
    return standing.theirs();
  }

  /** Throws if the ticket of either end has expired or been revoked. */
  void checkTickets() throws Refusal {
    Optional<Refusal> ended = standing.whyEnded();
    if (ended.isPresent()) {
      throw ended.get();
    }
  }

  Whereabouts location() {
    return whereabouts;
  }

  PathMemory history() {
    return paths;
  }

  Shelf resources() {
    return shelf;
  }

  /**
   * Takes over what a later handshake found, and returns true, if it was with this same process.
   */
  boolean update(PeerProcess later) {
    boolean same = incarnation == later.incarnation && standing.absorb(later.standing);
    if (same) {
      whereabouts = later.whereabouts;
      paths.clear();
    }
    return same;
  }

  /**
   * Makes a request for that service, or else for a control channel, from where the peer is now.
   */
  StackRequest request(@Nullable String service) {
    return new StackRequest(name, service, whereabouts.nat().locality());
  }

  Peer viewFor(Provider provider) {
    return new Peer() {
      @Override
      public String name() {
        return name.toString();
      }

      @Override
      public String ticket() {
        return standing.theirs().originId();
      }

      @Override
      public Optional<String> whyNotDial(InetAddress address) throws IOException {
        Optional<String> why = whereabouts.whyNotDial(address, interfaces.isOwn(address));
        if (why.isEmpty() && whereabouts.isBehindPeer(address) && !interfaces.isOnLink(address)) {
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
        return whereabouts.whyNotDial(address, false);
      }

      @Override
      public void reportDirectLink(boolean translated) {
        whereabouts.nat().report(translated);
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
