package io.weft.internal.ssh;

import io.weft.internal.net.LocalAddresses;
import java.net.InetAddress;
import java.net.SocketException;
import java.util.Optional;

/** The two addresses of a login's TCP connection. */
record LoginRoute(InetAddress source, InetAddress firstHop) {
  /** Returns the route that a connection would take now, if one is known. */
  static Optional<LoginRoute> to(InetAddress firstHop) {
    try {
      return LocalAddresses.sourceFor(firstHop).map(source -> new LoginRoute(source, firstHop));
    } catch (SocketException noDescriptor) {
      return Optional.empty();
    }
  }
}
