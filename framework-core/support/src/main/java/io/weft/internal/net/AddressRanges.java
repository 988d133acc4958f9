package io.weft.internal.net;

import java.net.InetAddress;

/** Classifies IP addresses as private or public. */
public final class AddressRanges {
  private AddressRanges() {}

  /** Returns whether it is in RFC 1918, 100.64.0.0/10 (carriers' NATs) or fc00::/7. */
  public static boolean isPrivate(InetAddress address) {
    byte[] bytes = address.getAddress();
    return address.isSiteLocalAddress()
        || (bytes.length == 4
            ? bytes[0] == 100 && (bytes[1] & 0xc0) == 64
            : (bytes[0] & 0xfe) == 0xfc);
  }

  /** Returns whether it names the same host or NAT to every site. */
  public static boolean isPublic(InetAddress address) {
    return !isPrivate(address)
        && !address.isLoopbackAddress()
        && !address.isLinkLocalAddress()
        && !address.isAnyLocalAddress();
  }
}
