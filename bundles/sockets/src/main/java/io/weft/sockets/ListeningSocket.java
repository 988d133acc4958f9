package io.weft.sockets;

import static java.util.Objects.requireNonNull;

import io.weft.Listener;
import io.weft.Node;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.SocketImpl;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** The {@link SocketImpl} of a server socket. The bound address selects the grid or plain TCP. */
final class ListeningSocket extends SocketBase {
  private interface Acceptor {
    void acceptInto(StreamSocket socket) throws IOException;
  }

  private volatile @Nullable Acceptor acceptor;

  ListeningSocket(NodeSource nodes) {
    super(nodes, new SocketOptionTable(true));
  }

  @Override
  protected void bind(InetAddress host, int port) {
    local = new InetSocketAddress(host, port);
  }

  @Override
  protected void listen(int backlog) throws IOException {
    String named = GridNames.node(local);
    if (named == null && !local.getAddress().isAnyLocalAddress()) {
      listenOnTcp(backlog);
    } else {
      Node node = nodes.get();
      if (named != null && !named.equals(node.name())) {
        throw new BindException("Cannot bind " + named + ": this node is " + node.name());
      }
      listenOn(node);
    }
    address = local.getAddress();
  }

  private void listenOnTcp(int backlog) throws IOException {
    ServerSocket server = own(new ServerSocket());
    options.delegateTo(server::setOption);
    server.bind(local, backlog);
    local = (InetSocketAddress) server.getLocalSocketAddress();
    acceptor =
        socket -> {
          server.setSoTimeout(options.timeoutMillis());
          socket.adopt(server.accept());
        };
  }

  private void listenOn(Node node) throws IOException {
    Listener listener =
        own(
            local.getPort() == 0
                ? anyPort(node)
                : node.listen(String.valueOf(local.getPort()), nodes.access()));
    int number = Integer.parseInt(listener.service());
    local = new InetSocketAddress(GridNames.syntheticAddress(node.name()), number);
    acceptor =
        socket ->
            socket.adopt(
                node, BlockingCalls.call(options.timeoutMillis(), listener::accept), number);
  }

  /** Starts at random, so that a reference to an earlier process of this name finds nothing. */
  private Listener anyPort(Node node) throws IOException {
    int start = ThreadLocalRandom.current().nextInt(DYNAMIC_PORTS);
    for (int i = 0; ; i++) {
      try {
        return node.listen(
            String.valueOf(FIRST_DYNAMIC_PORT + (start + i) % DYNAMIC_PORTS), nodes.access());
      } catch (BindException taken) {
        if (i == DYNAMIC_PORTS - 1) {
          throw new BindException("all ports from " + FIRST_DYNAMIC_PORT + " up are in use");
        }
      }
    }
  }

  @Override
  protected void accept(SocketImpl socket) throws IOException {
    requireNonNull(acceptor).acceptInto((StreamSocket) socket);
  }
}
