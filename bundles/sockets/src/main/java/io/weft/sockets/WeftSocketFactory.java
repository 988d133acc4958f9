package io.weft.sockets;

import static java.util.Objects.requireNonNull;

import io.weft.Node;
import io.weft.support.ProcessNode;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import javax.net.SocketFactory;
import org.jspecify.annotations.Nullable;

/**
 * Makes sockets whose host is {@code NAME.SITE.weft} and whose port is a service. Any other host is
 * reached by ordinary TCP.
 */
public final class WeftSocketFactory extends SocketFactory {
  private final NodeSource nodes;

  /** Uses the {@link ProcessNode}, from the first grid name on. */
  public WeftSocketFactory() {
    this(new NodeSource(ProcessNode::get));
  }

  /** Uses that node, which the caller closes. */
  public WeftSocketFactory(Node node) {
    this(new NodeSource(() -> node));
  }

  private WeftSocketFactory(NodeSource nodes) {
    this.nodes = nodes;
    GridResolverProvider.enableSyntheticAddresses();
  }

  /**
   * Returns a factory whose sockets let each node that they call connect to the server sockets of
   * {@link WeftServerSocketFactory#withCallbacks}.
   */
  public WeftSocketFactory withCallbacks() {
    return new WeftSocketFactory(nodes.withCallbacks());
  }

  @Override
  public WeftSocket createSocket() throws IOException {
    return new WeftSocket(nodes);
  }

  @Override
  public WeftSocket createSocket(@Nullable String host, int port) throws IOException {
    return connect(GridNames.address(host, port), null);
  }

  @Override
  public WeftSocket createSocket(InetAddress host, int port) throws IOException {
    return connect(new InetSocketAddress(requireNonNull(host), port), null);
  }

  @Override
  public WeftSocket createSocket(
      @Nullable String host, int port, @Nullable InetAddress localHost, int localPort)
      throws IOException {
    return connect(GridNames.address(host, port), new InetSocketAddress(localHost, localPort));
  }

  @Override
  public WeftSocket createSocket(
      InetAddress host, int port, @Nullable InetAddress localHost, int localPort)
      throws IOException {
    return connect(
        new InetSocketAddress(requireNonNull(host), port),
        new InetSocketAddress(localHost, localPort));
  }

  private WeftSocket connect(InetSocketAddress target, @Nullable InetSocketAddress local)
      throws IOException {
    WeftSocket socket = createSocket();
    try {
      if (local != null) {
        socket.bind(local);
      }
      socket.connect(target);
      return socket;
    } catch (IOException | RuntimeException e) {
      socket.close();
      throw e;
    }
  }
}
