package io.weft.internal.net;

import static java.util.stream.Collectors.toUnmodifiableSet;

import java.net.BindException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.Optional;
import java.util.Set;

/** Asks the kernel about this host's addresses. It sends nothing, and makes no DNS look-up. */
public final class LocalAddresses {
  /** Connecting a datagram socket picks a route and sends nothing, so any port serves. */
  private static final int DISCARD_PORT = 9;

  private LocalAddresses() {}

  /** Returns all but the loopback and link-local ones. */
  public static Set<InetAddress> routable() {
    try {
      return NetworkInterface.networkInterfaces()
          .flatMap(NetworkInterface::inetAddresses)
          .filter(address -> !address.isLoopbackAddress() && !address.isLinkLocalAddress())
          .collect(toUnmodifiableSet());
    } catch (SocketException noInterface) {
      return Set.of();
    }
  }

  /** Returns whether this host no longer has that address. It is far cheaper than a listing. */
  public static boolean isGone(InetAddress address) {
    try {
      new DatagramSocket(0, address).close();
      return false;
    } catch (SocketException e) {
      return e instanceof BindException;
    }
  }

  /**
   * Returns the address from which a connection would leave, or nothing if there is no route.
   *
   * @throws SocketException if it cannot ask, as when descriptors have run out
   */
  public static Optional<InetAddress> sourceFor(InetAddress destination) throws SocketException {
    DatagramSocket probe = new DatagramSocket(null);
    try (probe) {
      probe.connect(new InetSocketAddress(destination, DISCARD_PORT));
      return Optional.of(probe.getLocalAddress());
    } catch (SocketException noRoute) {
      return Optional.empty();
    }
  }
}
