package io.weft.cli.agent;

import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.Member;
import io.weft.Node;
import io.weft.ServiceListing;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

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
  public Optional<String> resolve(String word) throws IOException {
    Optional<String> byLabel = node.memberByHostLabel(word).map(Member::name);
    Optional<String> byName;
    try {
      byName = node.member(word).map(Member::name);
    } catch (IllegalArgumentException tooLongForAName) {
      return byLabel;
    }
    if (byLabel.isPresent() && byName.isPresent()) {
      throw new IOException(
          "%s could be %s or %s: give the full name".formatted(word, byLabel.get(), byName.get()));
    }
    return byLabel.isPresent() ? byLabel : byName;
  }

  @Override
  public Connection connect(String peer, String service, ConnectOptions options)
      throws IOException {
    return node.connect(peer, service, options);
  }

  @Override
  public List<String> services(String peer) throws IOException {
    return node.services(peer);
  }

  @Override
  public ServiceListing services(Duration timeout) throws IOException {
    return node.services(timeout);
  }

  @Override
  public void close() throws IOException {
    node.close();
  }
}
