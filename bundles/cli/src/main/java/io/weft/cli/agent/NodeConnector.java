package io.weft.cli.agent;

import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.Node;
import java.io.IOException;

/** A connector on a node in this process. */
record NodeConnector(Node node) implements Connector {
  @Override
  public String name() {
    return node.name();
  }

  @Override
  public String owner() {
    return node.owner();
  }

  @Override
  public Connection connect(String peer, String service, ConnectOptions options)
      throws IOException {
    return node.connect(peer, service, options);
  }

  @Override
  public void close() throws IOException {
    node.close();
  }
}
