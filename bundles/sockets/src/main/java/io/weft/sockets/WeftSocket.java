package io.weft.sockets;

import io.weft.Connection;
import java.net.Socket;
import java.net.SocketException;
import java.util.Optional;

/** A socket from Weft's factories. It is on the grid if its peer has a grid name, else on TCP. */
public final class WeftSocket extends Socket {
  private final StreamSocket socket;

  WeftSocket(NodeSource nodes) throws SocketException {
    this(new StreamSocket(nodes));
  }

  private WeftSocket(StreamSocket socket) throws SocketException {
    super(socket);
    this.socket = socket;
  }

  /**
   * Returns the connection, which tells the authenticated peer and the assembly. It is empty before
   * connecting, and on TCP. Read and write through the socket only.
   */
  public Optional<Connection> connection() {
    return socket.connection();
  }
}
