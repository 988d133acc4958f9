package io.weft.sockets;

import io.weft.Node;
import io.weft.support.ProcessNode;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.nio.channels.ClosedChannelException;
import javax.net.ServerSocketFactory;
import org.jspecify.annotations.Nullable;

/**
 * Makes server sockets whose port is a service of a node. One that is bound to a particular IP
 * address, such as loopback, listens there by ordinary TCP and is not on the grid.
 */
public final class WeftServerSocketFactory extends ServerSocketFactory {
  private final NodeSource nodes;

  /** Uses the {@link ProcessNode}, from the first socket that is bound on the grid. */
  public WeftServerSocketFactory() {
    this(new NodeSource(ProcessNode::get));
  }

  /** Uses that node, which the caller closes. */
  public WeftServerSocketFactory(Node node) {
    this(new NodeSource(() -> node));
  }

  private WeftServerSocketFactory(NodeSource nodes) {
    this.nodes = nodes;
    GridResolverProvider.enableSyntheticAddresses();
  }

  /**
   * Returns a factory whose server sockets also admit each node that a socket of {@link
   * WeftSocketFactory#withCallbacks} has called.
   */
  public WeftServerSocketFactory withCallbacks() {
    return new WeftServerSocketFactory(nodes.withCallbacks());
  }

  @Override
  public ServerSocket createServerSocket() {
    return new WeftServerSocket(nodes);
  }

  @Override
  public ServerSocket createServerSocket(int port) throws IOException {
    return createServerSocket(port, 0, null);
  }

  @Override
  public ServerSocket createServerSocket(int port, int backlog) throws IOException {
    return createServerSocket(port, backlog, null);
  }

  @Override
  public ServerSocket createServerSocket(int port, int backlog, @Nullable InetAddress address)
      throws IOException {
    ServerSocket server = createServerSocket();
    try {
      server.bind(new InetSocketAddress(address, port), backlog);
      return server;
    } catch (IOException | RuntimeException e) {
      server.close();
      throw e;
    }
  }

  /** A server socket that accepts {@link WeftSocket}s. */
  private static final class WeftServerSocket extends ServerSocket {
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
}
