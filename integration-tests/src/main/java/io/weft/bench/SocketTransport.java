package io.weft.bench;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Blocking TCP sockets on loopback, plain or under {@link SslEngineLoop}. */
final class SocketTransport implements Transport {
  private static final InetAddress LOOPBACK = InetAddress.ofLiteral("127.0.0.1");

  private final ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.INET);
  private final @Nullable Path keyStore;

  private SocketTransport(@Nullable Path keyStore) throws IOException {
    this.keyStore = keyStore;
  }

  static SocketTransport plain() throws IOException {
    return new SocketTransport(null);
  }

  static SocketTransport tls(Path keyStore) throws IOException {
    return new SocketTransport(keyStore);
  }

  @Override
  public String listen() throws IOException {
    server.bind(new InetSocketAddress(LOOPBACK, 0));
    return Integer.toString(server.socket().getLocalPort());
  }

  @Override
  public Wire accept() throws IOException {
    SocketChannel socket = server.accept();
    return keyStore == null ? new ChannelWire(socket) : SslEngineLoop.open(socket, keyStore, false);
  }

  @Override
  public Wire connect(String port) throws IOException {
    SocketChannel socket = SocketChannel.open(StandardProtocolFamily.INET);
    socket.connect(new InetSocketAddress(LOOPBACK, Integer.parseInt(port)));
    if (keyStore != null) {
      return SslEngineLoop.open(socket, keyStore, true);
    }
    // Thousands of sockets in TIME_WAIT would slow down the kernel's search for a port.
    socket.setOption(StandardSocketOptions.SO_LINGER, 0);
    return new ChannelWire(socket);
  }

  @Override
  public void close() throws IOException {
    server.close();
  }
}
