package io.weft.runtime.peer;

import static io.weft.internal.net.AddressRanges.isPublic;

import io.weft.site.Locality;

/**
 * Detects whether a NAT is between this node and one peer. The first guess comes from the addresses
 * that the rendezvous sees, and can be wrong either way: two homes may share a carrier's NAT, and
 * each host of a cloud network may have its own. A direct link between the two decides.
 *
 * <p>Each key exchange creates a new detector, since either end may have moved. It is thread-safe.
 */
public final class NatDetector {
  private final boolean presumedRouted;
  private final boolean peerIsPublic;
  private volatile Locality locality;
  private volatile boolean confirmed;

  public NatDetector(boolean sameNamespace, NetworkPosition own, NetworkPosition peer) {
    presumedRouted = sameNamespace || own.probablyRoutedTo(peer);
    peerIsPublic = !peer.translated() && isPublic(peer.observed());
    locality =
        sameNamespace ? Locality.SAME_HOST : presumedRouted ? Locality.ROUTED : Locality.TRANSLATED;
  }

  public Locality locality() {
    return locality;
  }

  /** Returns what the key exchange suggested, which never changes and is the same at both ends. */
  boolean presumedRouted() {
    return presumedRouted;
  }

  /** Returns whether a link has shown that the two reach each other with no NAT. */
  public boolean provedRouted() {
    return confirmed && locality == Locality.ROUTED;
  }

  /** Returns whether the peer is beyond a NAT or gateway, at a public address of its own. */
  boolean peerIsOutside() {
    return peerIsPublic && locality == Locality.TRANSLATED;
  }

  /** One translated link outweighs any others, since the next dial may take its way again. */
  synchronized void report(boolean translated) {
    if (locality != Locality.SAME_HOST && (translated || !confirmed)) {
      locality = translated ? Locality.TRANSLATED : Locality.ROUTED;
      confirmed = true;
    }
  }
}
