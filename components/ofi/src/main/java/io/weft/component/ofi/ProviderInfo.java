package io.weft.component.ofi;

import static io.weft.component.ofi.FabricHeader.DOMAIN_ATTR_NAME;
import static io.weft.component.ofi.FabricHeader.FABRIC_ATTR_PROV_NAME;
import static io.weft.component.ofi.FabricHeader.FI_SOCKADDR_IN;
import static io.weft.component.ofi.FabricHeader.FI_SOCKADDR_IN6;
import static io.weft.component.ofi.FabricHeader.INFO_ADDR_FORMAT;
import static io.weft.component.ofi.FabricHeader.INFO_DOMAIN_ATTR;
import static io.weft.component.ofi.FabricHeader.INFO_FABRIC_ATTR;
import static io.weft.component.ofi.FabricHeader.INFO_SRC_ADDR;

import io.weft.internal.ffi.NativeMemory;
import io.weft.support.fabric.Via;
import java.io.IOException;
import java.net.InetAddress;
import java.util.Optional;
import java.util.Set;

/** One entry of what {@code fi_getinfo} found: a provider on a domain, at an address. */
record ProviderInfo(long info, String provider, String domain, Optional<InetAddress> address) {
  private static final Set<String> ON_SOCKETS = Set.of("tcp", "net", "udp", "sockets");
  private static final Set<String> ON_MEMORY = Set.of("shm", "sm2");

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
    return new ProviderInfo(
        info,
        NativeMemory.readString(FABRIC_ATTR_PROV_NAME.get(INFO_FABRIC_ATTR.get(info))),
        NativeMemory.readString(DOMAIN_ATTR_NAME.get(INFO_DOMAIN_ATTR.get(info))),
        address);
  }

  private static Optional<InetAddress> ip(long at, int length) throws IOException {
    return Optional.of(InetAddress.getByAddress(NativeMemory.read(at, length)));
  }

  /** Returns the provider that moves the bytes, without the layers above it. */
  String core() {
    return provider.split(";", -1)[0];
  }

  Via via() {
    return ON_SOCKETS.contains(core())
        ? Via.TCP
        : ON_MEMORY.contains(core()) ? Via.SHM : Via.FABRIC;
  }

  byte[] addressBytes() {
    return address.map(InetAddress::getAddress).orElse(new byte[0]);
  }

  @Override
  public String toString() {
    return provider + " on " + domain;
  }
}
