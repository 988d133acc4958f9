package io.weft.corba;

import io.weft.sockets.GridNames;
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
    return GridNames.isGridName(host);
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
