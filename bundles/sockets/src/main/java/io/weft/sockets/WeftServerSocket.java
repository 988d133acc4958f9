package io.weft.sockets;

import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.nio.channels.ClosedChannelException;

/** A server socket that accepts {@link WeftSocket}s. */
final class WeftServerSocket extends ServerSocket {
  private final NodeSource nodes;

  WeftServerSocket(NodeSource nodes) {
    super(new ListeningSocket(nodes));
    this.nodes = nodes;
  }

  @Override
  public Socket accept() throws IOException {
    if (isClosed()) {
      throw new SocketException("Socket is closed");
    }
    if (!isBound()) {
      throw new SocketException("Socket is not bound yet");
    }
    Socket socket = new WeftSocket(nodes);
    try {
      implAccept(socket);
    } catch (SocketException e) {
      // The node may have left. A server that goes on until its socket is closed would spin.
      if (e.getCause() instanceof ClosedChannelException) {
        close();
      }
      throw e;
    }
    return socket;
  }
}
