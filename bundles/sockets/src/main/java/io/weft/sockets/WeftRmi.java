package io.weft.sockets;

import io.weft.Node;
import java.io.IOException;
import java.rmi.server.RMISocketFactory;

/** Puts this JVM's RMI on the grid, as {@code weft java --rmi} does. */
public final class WeftRmi {
  private WeftRmi() {}

  /**
   * Exports registries and objects on {@code node} from now on, and has stubs carry its name. Call
   * it once, before any use of RMI. Objects with socket factories of their own are not affected.
   *
   * @throws java.net.SocketException if this JVM already has an RMI socket factory
   */
  public static void install(Node node) throws IOException {
    RMISocketFactory.setSocketFactory(new RmiSockets(node));
    System.setProperty("java.rmi.server.hostname", GridNames.host(node));
  }
}
