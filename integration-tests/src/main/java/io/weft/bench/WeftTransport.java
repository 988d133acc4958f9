package io.weft.bench;

import io.weft.Connection;
import io.weft.Listener;
import io.weft.Node;
import io.weft.Weft;
import java.io.IOException;

/** Weft on one assembly, through its public API. */
final class WeftTransport implements Transport {
  private static final String SERVICE = "bench";

  private final String assembly;
  private final Node node;
  private final Listener listener;

  WeftTransport(String assembly) throws IOException {
    this.assembly = assembly;
    node = Weft.builder().assembly(assembly).join();
    listener = node.listen(SERVICE);
  }

  @Override
  public String listen() {
    return node.name();
  }

  @Override
  public Wire accept() throws IOException {
    return checked(listener.accept(), assembly);
  }

  @Override
  public Wire connect(String address) throws IOException {
    return checked(node.connect(address, SERVICE), assembly);
  }

  static Wire checked(Connection connection, String assembly) throws IOException {
    if (!connection.assembly().equals(assembly)) {
      throw new IOException("asked for " + assembly + " and got " + connection.assembly());
    }
    return new ChannelWire(connection);
  }

  @Override
  public void close() throws IOException {
    node.close();
  }
}
