package io.weft.cli.agent;

import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.Node;
import io.weft.ServiceListing;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * What a short command needs of a node. It is backed by a running agent, or by a node of the
 * command's own. It is safe for many threads. Its connections cannot be added to a poller.
 */
public interface Connector extends Closeable {
  /** Returns a connector that uses {@code node}, and closes it when it is closed itself. */
  static Connector of(Node node) {
    return new NodeConnector(node);
  }

  /** Returns the node's {@code NAME.SITE}. */
  String name();

  /** Returns the {@linkplain Node#owner owner} of the node's ticket. */
  String owner();

  /**
   * Asks the rendezvous for the {@code NAME.SITE} that a word with no dot stands for: a host label,
   * or a name in this node's site.
   *
   * @throws IOException also if it stands for several nodes
   */
  Optional<String> resolve(String word) throws IOException;

  /** Connects as {@link Node#connect(String, String)} does. */
  default Connection connect(String node, String service) throws IOException {
    return connect(node, service, ConnectOptions.DEFAULTS);
  }

  /** Connects as {@link Node#connect(String, String, ConnectOptions)} does. */
  Connection connect(String node, String service, ConnectOptions options) throws IOException;

  /** Lists one node's services, as {@link Node#services(String)} does. */
  List<String> services(String node) throws IOException;

  /** Lists every node's services, as {@link Node#services(Duration)} does. */
  ServiceListing services(Duration timeout) throws IOException;

  /**
   * Closes the connections that are still open, and waits for delivery as {@link Node#close} does.
   * An agent keeps running.
   */
  @Override
  void close() throws IOException;
}
