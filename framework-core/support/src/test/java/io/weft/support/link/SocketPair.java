package io.weft.support.link;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;

/** Two links joined by a loopback socket. */
public record SocketPair(BlockingLink near, BlockingLink far) implements AutoCloseable {
  static SocketPair open() throws IOException {
    try (ServerSocketChannel server = ServerSocketChannel.open()) {
      server.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
      SocketLink near = new SocketLink(SocketChannel.open(server.getLocalAddress()));
      return new SocketPair(
          new BlockingLink(near, "near"), new BlockingLink(new SocketLink(server.accept()), "far"));
    }
  }

  @Override
  public void close() {
    near.close();
    far.close();
  }
}
