package io.weft.grpc;

import io.weft.Connection;
import java.net.SocketAddress;
import java.security.cert.X509Certificate;
import java.util.List;

/** The remote address of an open connection, which gRPC hands on in each call's attributes. */
@SuppressWarnings("serial") // Netty needs a SocketAddress, and never serializes one.
final class GridPeerAddress extends SocketAddress implements GridPeer {
  private final Connection connection;

  GridPeerAddress(Connection connection) {
    this.connection = connection;
  }

  @Override
  public String name() {
    return connection.peer();
  }

  @Override
  public List<X509Certificate> chain() {
    return connection.peerChain();
  }

  @Override
  public String assembly() {
    return connection.assembly();
  }

  @Override
  public String toString() {
    return name();
  }
}
