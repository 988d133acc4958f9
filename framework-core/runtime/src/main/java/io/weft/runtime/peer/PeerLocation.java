package io.weft.runtime.peer;

import static io.weft.internal.net.AddressRanges.isPrivate;
import static io.weft.internal.net.AddressRanges.isPublic;

import io.weft.site.Locality;
import java.net.InetAddress;
import java.util.Optional;

/**
 * Where a peer is relative to this node, which limits the addresses that it can make this node
 * dial.
 *
 * @param sameNamespace whether both run in one kernel and network namespace
 * @param ownObserved this node's address, as its rendezvous sees it
 * @param peerObserved the peer's address, as its rendezvous sees it. If that is another server, and
 *     the address is private to another site, it is the wildcard, which equals nothing.
 */
public record PeerLocation(
    boolean sameNamespace,
    boolean sameSite,
    InetAddress ownObserved,
    InetAddress peerObserved,
    NatDetector nat) {
  /** Returns that of a node as its own peer. */
  public static PeerLocation self() {
    InetAddress loopback = InetAddress.getLoopbackAddress();
    NetworkPosition here = new NetworkPosition(loopback, false, false);
    return new PeerLocation(true, true, loopback, loopback, new NatDetector(true, here, here));
  }

  /** Returns whether the key exchange suggested a wide-area path. Both ends answer alike. */
  public boolean presumedWideArea() {
    return !sameSite || !nat.presumedRouted();
  }

  /** Returns whether the two are probably on one network, with no firewall or NAT between them. */
  public boolean sameNetwork() {
    return sameSite
        && nat.locality() != Locality.TRANSLATED
        && (ownObserved.equals(peerObserved)
            || (isPrivate(ownObserved) && isPrivate(peerObserved)));
  }

  /** Returns whether it is a private address of a peer that this node reaches at a public one. */
  boolean isBehindPeer(InetAddress address) {
    return isPrivate(address) && nat.peerIsOutside() && !ownObserved.equals(peerObserved);
  }

  /** Applies the rules to an address; {@code own} returns whether this host has it too. */
  public Optional<String> whyNotDial(InetAddress address, boolean own) {
    if (address.isAnyLocalAddress() || address.isMulticastAddress()) {
      return Optional.of("not the address of a host");
    }
    if (address.isLinkLocalAddress()) {
      return Optional.of("link-local");
    }
    if (address.isLoopbackAddress() || own) {
      return sameNamespace ? Optional.empty() : Optional.of("it would lead to this host");
    }
    boolean sharePublicAddress = ownObserved.equals(peerObserved) && isPublic(peerObserved);
    if (isPrivate(address) && !sameSite && !sharePublicAddress && !address.equals(peerObserved)) {
      return Optional.of("private to another site");
    }
    return Optional.empty();
  }
}
