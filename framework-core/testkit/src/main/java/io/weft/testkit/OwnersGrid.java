package io.weft.testkit;

import io.weft.Node;
import io.weft.NodeBuilder;
import io.weft.NodeConfig;
import io.weft.NodeName;
import io.weft.authority.Authority;
import io.weft.internal.lifecycle.Resources;
import io.weft.rendezvous.Rendezvous;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;

/** A loopback grid whose tickets have the owners that a test names. */
public final class OwnersGrid implements Closeable {
  private static final InetAddress LOOPBACK = InetAddress.ofLiteral("127.0.0.1");

  private final Authority authority = Authority.create(List.of(new InetSocketAddress(LOOPBACK, 1)));
  private final Rendezvous rendezvous;
  private final List<Node> nodes = new CopyOnWriteArrayList<>();

  public OwnersGrid() throws IOException {
    rendezvous =
        Rendezvous.startQuietly(authority.rendezvousTicket(), new InetSocketAddress(LOOPBACK, 0));
  }

  /** Returns the variables for a new ticket of that owner and site. The caller may add to them. */
  public Map<String, String> variables(String owner, String site) throws IOException {
    List<InetSocketAddress> servers = List.of(rendezvous.address());
    Map<String, String> variables = new HashMap<>();
    variables.put(
        "WEFT_TICKET", authority.invite(site, "*", owner, Duration.ofDays(99), servers).encode());
    variables.put("WEFT_INTERFACES", "lo");
    variables.put("WEFT_SITE_FILE", NodeConfig.NO_SITE_FILE);
    return variables;
  }

  /** Joins a node called {@code NAME.SITE}, which is closed with the grid. */
  public Node join(String owner, String name) throws IOException {
    NodeName parsed = NodeName.parse(name);
    Node node = new NodeBuilder(variables(owner, parsed.site())).name(parsed.name()).join();
    nodes.add(node);
    return node;
  }

  @Override
  public void close() {
    nodes.forEach(Resources::closeQuietly);
    rendezvous.close();
  }
}
