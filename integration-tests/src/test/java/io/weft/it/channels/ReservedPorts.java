package io.weft.it.channels;

import static io.weft.it.channels.OpenGrid.LOOPBACK;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;

/** Loopback ports for servers that bind later, or that close and bind again. */
final class ReservedPorts {
  private ReservedPorts() {}

  /**
   * Returns a port with a connection in TIME_WAIT. For a minute the kernel does not choose it for
   * another test, while a server with {@code SO_REUSEADDR} can still ask for it.
   */
  static int next() throws IOException {
    try (ServerSocket server = new ServerSocket()) {
      server.setReuseAddress(true);
      server.bind(new InetSocketAddress(LOOPBACK, 0));
      try (Socket _ = new Socket(LOOPBACK, server.getLocalPort())) {
        server.accept().close();
      }
      return server.getLocalPort();
    }
  }
}
