package io.weft.component.ofi;

import static io.weft.component.ofi.FabricHeader.DOMAIN_ATTR_NAME;
import static io.weft.component.ofi.FabricHeader.FABRIC_ATTR_PROV_NAME;
import static io.weft.component.ofi.FabricHeader.FI_SOCKADDR_IN;
import static io.weft.component.ofi.FabricHeader.FI_SOCKADDR_IN6;
import static io.weft.component.ofi.FabricHeader.INFO_ADDR_FORMAT;
import static io.weft.component.ofi.FabricHeader.INFO_DOMAIN_ATTR;
import static io.weft.component.ofi.FabricHeader.INFO_FABRIC_ATTR;
import static io.weft.component.ofi.FabricHeader.INFO_RX_ATTR;
import static io.weft.component.ofi.FabricHeader.INFO_SRC_ADDR;
import static io.weft.component.ofi.FabricHeader.INFO_TX_ATTR;
import static io.weft.component.ofi.FabricHeader.RX_SIZE;
import static io.weft.component.ofi.FabricHeader.TX_SIZE;

import io.weft.internal.fabric.RdmaAdapters;
import io.weft.internal.ffi.NativeMemory;
import io.weft.support.fabric.Via;
import java.io.IOException;
import java.net.InetAddress;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * One entry of what {@code fi_getinfo} found: a provider on a domain, at an address.
 *
 * @param protocol what the peer must have too: the provider, and for some its release
 * @param adapter the kernel's name for the domain's device, if it has one
 * @param gigabits that adapter's speed, or 0
 */
record ProviderInfo(
    long info,
    String provider,
    String protocol,
    String domain,
    Optional<InetAddress> address,
    Optional<String> adapter,
    int gigabits,
    Via via) {
  private static final Set<String> ON_SOCKETS = Set.of("tcp", "net", "udp", "sockets");

  /** The last links shm with another provider. */
  private static final Set<String> ON_MEMORY = Set.of("shm", "sm2", "lnx");

  // In struct sockaddr_in and sockaddr_in6.
  private static final int IPV4_AT = 4;
  private static final int IPV6_AT = 8;

  static ProviderInfo read(long info) throws IOException {
    long source = INFO_SRC_ADDR.get(info);
    Optional<InetAddress> address =
        switch (source == 0 ? 0 : (int) INFO_ADDR_FORMAT.get(info)) {
          case FI_SOCKADDR_IN -> ip(source + IPV4_AT, 4);
          case FI_SOCKADDR_IN6 -> ip(source + IPV6_AT, 16);
          default -> Optional.empty();
        };
    String provider =
        NativeMemory.readString(FABRIC_ATTR_PROV_NAME.get(INFO_FABRIC_ATTR.get(info)));
    String domain = NativeMemory.readString(DOMAIN_ATTR_NAME.get(INFO_DOMAIN_ATTR.get(info)));
    // Some domains are an adapter's name with a suffix, such as -rdm.
    Optional<String> adapter =
        RdmaAdapters.all().stream()
            .filter(name -> domain.equals(name) || domain.startsWith(name + "-"))
            .max(Comparator.comparingInt(String::length));
    return new ProviderInfo(
        info,
        provider,
        protocol(provider),
        domain,
        address,
        adapter,
        adapter.map(RdmaAdapters::gigabits).orElse(0),
        via(provider, adapter));
  }

  /**
   * Releases of a layered provider can disagree without noticing. With {@code tcp;ofi_rxm} 1.17 at
   * one end and 2.6 at the other, small messages arrive and large ones never do.
   */
  private static String protocol(String provider) throws IOException {
    int release = (int) Libfabric.LIBRARY.function("fi_version").call(0);
    return provider.contains(";")
        ? provider + " of libfabric " + (release >> 16) + "." + (short) release
        : provider;
  }

  private static Optional<InetAddress> ip(long at, int length) throws IOException {
    return Optional.of(InetAddress.getByAddress(NativeMemory.read(at, length)));
  }

  /** Returns the provider that moves the bytes, without the layers above it. */
  String core() {
    return provider.split(";", -1)[0];
  }

  private static Via via(String provider, Optional<String> adapter) {
    List<String> layers = List.of(provider.split("[;:+]", -1));
    if (layers.stream().anyMatch(ON_MEMORY::contains)) {
      return Via.SHM;
    }
    // Without an adapter, psm3 runs on sockets.
    String core = layers.getFirst();
    return ON_SOCKETS.contains(core) || (core.equals("psm3") && adapter.isEmpty())
        ? Via.TCP
        : Via.FABRIC;
  }

  /** Returns whether one endpoint carries many connections. */
  boolean isShared() {
    return via == Via.FABRIC;
  }

  /** Returns how many sends, and how many receives, an endpoint can have outstanding. */
  int queueDepth() {
    // Some give the largest unsigned number.
    long depth = Integer.MAX_VALUE;
    for (long size :
        new long[] {TX_SIZE.get(INFO_TX_ATTR.get(info)), RX_SIZE.get(INFO_RX_ATTR.get(info))}) {
      depth = size > 0 ? Math.min(depth, size) : depth;
    }
    return (int) depth;
  }

  byte[] addressBytes() {
    return address.map(InetAddress::getAddress).orElse(new byte[0]);
  }

  @Override
  public String toString() {
    return provider
        + " on "
        + domain
        + address.map(ip -> " (" + ip.getHostAddress() + ")").orElse("");
  }
}
