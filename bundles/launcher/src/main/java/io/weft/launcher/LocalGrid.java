package io.weft.launcher;

import io.weft.Grid;
import io.weft.Node;
import io.weft.NodeBuilder;
import io.weft.NodeConfig;
import io.weft.authority.Authority;
import io.weft.authority.KeyType;
import io.weft.internal.lifecycle.Resources;
import io.weft.rendezvous.Rendezvous;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A grid whose authority lives in memory and whose rendezvous listens on 127.0.0.1. */
final class LocalGrid implements Grid {
  private static final InetAddress LOOPBACK = InetAddress.ofLiteral("127.0.0.1");
  private static final String OWNER = "local";
  private static final Duration TICKET_LIFETIME = Duration.ofDays(365);

  private final Authority authority;
  private final Rendezvous rendezvous;
  private final String loopbackInterface;
  private final Map<String, String> tickets = new HashMap<>(); // guarded by this
  private final Set<Node> nodes = new HashSet<>(); // guarded by this
  private boolean closed; // guarded by this

  private LocalGrid(Authority authority, Rendezvous rendezvous, String loopbackInterface) {
    this.authority = authority;
    this.rendezvous = rendezvous;
    this.loopbackInterface = loopbackInterface;
  }

  static Grid start(KeyType keys) throws IOException {
    NetworkInterface loopback = NetworkInterface.getByInetAddress(LOOPBACK);
    if (loopback == null) {
      throw new IOException("no interface has the address 127.0.0.1: bring loopback up");
    }
    // The port is not known yet, so each ticket is given the real address instead of this one.
    Authority authority = Authority.create(List.of(new InetSocketAddress(LOOPBACK, 1)), keys);
    Rendezvous rendezvous =
        Rendezvous.startQuietly(authority.rendezvousTicket(), new InetSocketAddress(LOOPBACK, 0));
    return new LocalGrid(authority, rendezvous, loopback.getName());
  }

  @Override
  public Node join(String name) throws IOException {
    synchronized (this) {
      if (closed) {
        throw new IOException("the grid is closed");
      }
    }
    Node node = builder(SITE).name(name).join();
    if (!register(node)) {
      node.close();
      throw new IOException("the grid is closed");
    }
    node.onClose(() -> unregister(node));
    return node;
  }

  private synchronized boolean register(Node node) {
    return !closed && nodes.add(node);
  }

  private synchronized void unregister(Node node) {
    nodes.remove(node);
  }

  @Override
  public NodeBuilder builder(String site) {
    Map<String, String> environment = new HashMap<>(System.getenv());
    environment.keySet().removeIf(variable -> variable.startsWith("WEFT_"));
    environment.put("WEFT_SITE_FILE", NodeConfig.NO_SITE_FILE);
    environment.put(NodeConfig.PLAIN_ON_HOST, "on");
    environment.put("no_proxy", "*");
    return new NodeBuilder(environment).ticket(ticket(site)).interfaces(loopbackInterface);
  }

  @Override
  public synchronized String ticket(String site) {
    return tickets.computeIfAbsent(site, this::invite);
  }

  private String invite(String site) {
    try {
      return authority
          .invite(site, "*", OWNER, TICKET_LIFETIME, List.of(rendezvous.address()))
          .encode();
    } catch (IOException e) {
      // An authority in memory does no I/O, so only the site's name can be at fault.
      throw new IllegalArgumentException(e.getMessage(), e);
    }
  }

  @Override
  public void close() throws IOException {
    List<Node> open;
    synchronized (this) {
      closed = true;
      open = List.copyOf(nodes);
    }
    try {
      Resources.closeAll(open);
    } finally {
      rendezvous.close();
    }
  }
}
