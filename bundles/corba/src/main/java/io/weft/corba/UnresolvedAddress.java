package io.weft.corba;

import io.weft.VirtualAddresses;
import io.weft.sockets.GridNames;
import io.weft.support.ProcessNode;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.UnknownHostException;
import java.util.Optional;
import org.jacorb.config.Configuration;
import org.jacorb.orb.iiop.IIOPAddress;

/** An IIOP address that keeps its host as written, whereas JacORB's resolves it through DNS. */
final class UnresolvedAddress extends IIOPAddress {
  private String host;

  UnresolvedAddress(String host, int port) {
    super(host, port);
    this.host = host;
  }

  static UnresolvedAddress of(IIOPAddress address) {
    return new UnresolvedAddress(address.getOriginalHost(), address.getPort());
  }

  boolean isOnGrid() {
    return isOnGrid(host);
  }

  /** An ORB under {@code weft run} puts its virtual address in its references. */
  static boolean isOnGrid(String host) {
    return GridNames.isGridName(host) || virtualAddress(host).isPresent();
  }

  /** Returns the grid name of an address on the grid. A virtual one costs a look-up. */
  String gridName() throws IOException {
    Optional<Inet4Address> virtual = virtualAddress(host);
    if (virtual.isEmpty()) {
      return host;
    }
    return ProcessNode.get()
        .memberByAddress(virtual.get())
        .map(member -> member.name() + ".weft")
        .orElseThrow(() -> new UnknownHostException("no node has the virtual address " + host));
  }

  private static Optional<Inet4Address> virtualAddress(String host) {
    try {
      return Optional.of(Inet4Address.ofLiteral(host)).filter(VirtualAddresses::contains);
    } catch (IllegalArgumentException notALiteral) {
      return Optional.empty();
    }
  }

  @Override
  public void configure(Configuration unused) {}

  @Override
  public String getIP() {
    return host;
  }

  @Override
  public String getHostName() {
    return host;
  }

  @Override
  public String getOriginalHost() {
    return host;
  }

  @Override
  public void setHostname(String name) {
    host = name;
  }

  @Override
  public UnresolvedAddress copy() {
    return of(this);
  }
}
