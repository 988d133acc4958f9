package io.weft.cli.forward;

import io.weft.internal.lifecycle.Resources;
import io.weft.internal.text.Text;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.StandardProtocolFamily;
import java.nio.channels.ServerSocketChannel;
import java.util.ArrayList;
import java.util.List;

/** Opens the listening sockets of a TCP address. */
final class ServerSockets {
  /** Linux's default {@code somaxconn}. */
  static final int BACKLOG = 4096;

  private static final int TRIES_FOR_A_FREE_PORT = 16;

  private ServerSockets() {}

  /**
   * Returns one socket, or for {@code localhost} one on each loopback address that this host has,
   * IPv4 first. The port must be free on both, or some clients would reach another server.
   */
  static List<ServerSocketChannel> bind(InetSocketAddress address) throws IOException {
    if (!SocketAddresses.isLocalhost(address)) {
      return List.of(bindOne(address));
    }
    for (int tries = 1; ; tries++) {
      try {
        return bindLoopbacks(address.getPort());
      } catch (IOException e) {
        if (address.getPort() != 0 || tries == TRIES_FOR_A_FREE_PORT) {
          throw e;
        }
      }
    }
  }

  private static List<ServerSocketChannel> bindLoopbacks(int port) throws IOException {
    List<ServerSocketChannel> servers = new ArrayList<>();
    for (InetAddress host : SocketAddresses.LOOPBACKS) {
      int same = servers.isEmpty() ? port : servers.getFirst().socket().getLocalPort();
      try {
        servers.add(bindOne(new InetSocketAddress(host, same)));
      } catch (IOException e) {
        if (servers.isEmpty() || exists(host)) {
          servers.forEach(Resources::closeQuietly);
          throw e;
        }
      }
    }
    return servers;
  }

  private static boolean exists(InetAddress host) {
    try (ServerSocketChannel _ = bindOne(new InetSocketAddress(host, 0))) {
      return true;
    } catch (IOException e) {
      return false;
    }
  }

  private static ServerSocketChannel bindOne(InetSocketAddress address) throws IOException {
    ServerSocketChannel server = null;
    try {
      // The default socket would also accept IPv6 clients when it is bound to 0.0.0.0.
      server =
          address.getAddress() instanceof Inet4Address
              ? ServerSocketChannel.open(StandardProtocolFamily.INET)
              : ServerSocketChannel.open();
      return server.bind(address, BACKLOG);
    } catch (IOException | IllegalArgumentException e) {
      Resources.closeQuietly(server);
      throw cannotListen(address, e);
    }
  }

  static IOException cannotListen(SocketAddress address, Exception cause) {
    return new IOException(
        "cannot listen on %s: %s; choose another address"
            .formatted(SocketAddresses.text(address), Text.reason(cause)),
        cause);
  }
}
