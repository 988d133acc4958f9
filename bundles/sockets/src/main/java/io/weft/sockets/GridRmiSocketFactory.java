package io.weft.sockets;

import io.weft.Node;
import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.ServerSocket;
import java.net.Socket;
import java.rmi.server.RMISocketFactory;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** RMI's socket factory for the grid. It allows callbacks in both directions. */
final class GridRmiSocketFactory extends RMISocketFactory {
  private final String ownHost;
  private final WeftSocketFactory clients;
  private final WeftServerSocketFactory servers;
  private final Set<ServerSocket> listening = ConcurrentHashMap.newKeySet();

  GridRmiSocketFactory(Node node) {
    ownHost = GridNames.host(node);
    clients = new WeftSocketFactory(node).withCallbacks();
    servers = new WeftServerSocketFactory(node).withCallbacks();
  }

  @Override
  public ServerSocket createServerSocket(int port) throws IOException {
    ServerSocket server = servers.createServerSocket(port);
    listening.removeIf(ServerSocket::isClosed);
    listening.add(server);
    return server;
  }

  /** Redirects localhost to this node for its own ports, since they have no TCP listener. */
  @Override
  public Socket createSocket(String host, int port) throws IOException {
    boolean own =
        listening.stream().anyMatch(server -> server.getLocalPort() == port && !server.isClosed())
            && isThisMachine(host);
    return clients.createSocket(own ? ownHost : host, port);
  }

  private static boolean isThisMachine(String host) throws IOException {
    if (GridNames.isGridName(host)) {
      return false;
    }
    InetAddress address = InetAddress.getByName(host);
    return address.isLoopbackAddress()
        || address.isAnyLocalAddress()
        || NetworkInterface.getByInetAddress(address) != null;
  }
}
