package io.weft.cli.vnet;

import io.weft.Access;
import io.weft.Connection;
import io.weft.Listener;
import io.weft.Node;
import io.weft.ProgramPorts;
import io.weft.cli.vnet.DirectMessage.Hello;
import io.weft.cli.vnet.DirectMessage.Request;
import io.weft.cli.vnet.LanProbe.Route;
import io.weft.internal.lifecycle.Threads;
import io.weft.internal.limit.FairShare;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Admits direct connections from agents on this host, and from parts of the job on this LAN. */
final class DirectServer implements Closeable {
  private static final Duration TIMEOUT = Duration.ofSeconds(30);

  /** For one ticket, which all parts of a job may share. */
  private static final int MAX_CLIENTS = 8192;

  private final ProgramPorts ports;
  private final JobParts parts;
  private final LocalIdentity identity;
  private final PublishedPorts published;
  private final Listener listener;
  private final FairShare share = new FairShare(MAX_CLIENTS, MAX_CLIENTS);
  private final Set<Connection> clients = ConcurrentHashMap.newKeySet();

  DirectServer(Node node, JobParts parts, LocalIdentity identity, PublishedPorts published)
      throws IOException {
    this.ports = node.ports();
    this.parts = parts;
    this.identity = identity;
    this.published = published;
    // Each request is checked under its port's number.
    this.listener = node.listen(DirectMessage.SERVICE, new Access.Everyone());
    Threads.startAcceptor("weft-direct", this::acceptAll);
  }

  private void acceptAll() {
    try {
      while (true) {
        Connection client = listener.accept();
        if (share.tryTake(client.peerTicket(), 1)) {
          clients.add(client);
          Threads.startVirtual("weft-direct-client", () -> serve(client));
        } else {
          client.abort();
        }
      }
    } catch (IOException closed) {
      clients.forEach(Connection::abort);
    }
  }

  private void serve(Connection client) {
    try {
      client.setReadTimeout(TIMEOUT);
      client.setWriteTimeout(TIMEOUT);
      Hello hello = DirectMessage.receive(client, Hello.class);
      if (ports.sharesHost(client.peer()) || parts.awaitMembership(client, hello.job())) {
        Set<Route> routes = answerProbes(client, hello);
        client.setReadTimeout(Duration.ZERO);
        while (true) {
          Request request = DirectMessage.receive(client, Request.class);
          new DirectMessage.Answer(admit(client, request, routes)).send(client);
        }
      }
    } catch (IOException ended) {
      // The client connects through the agents instead.
    } finally {
      client.abort();
      clients.remove(client);
      share.release(client.peerTicket(), 1);
    }
  }

  /** No port is opened for a peer that has no address on a link of this host. */
  private Set<Route> answerProbes(Connection client, Hello hello) throws IOException {
    boolean near = false;
    for (TcpEndpoint address : hello.addresses()) {
      near |= ports.isNeighbour(client, address.address());
    }
    try (LanProbe probe = new LanProbe(near ? identity.candidates() : List.of())) {
      probe.offer().send(client);
      DirectMessage.receive(client, DirectMessage.Probed.class);
      return probe.proved();
    }
  }

  private Optional<TcpEndpoint> admit(Connection client, Request request, Set<Route> routes)
      throws IOException {
    TcpEndpoint target = new TcpEndpoint(identity.real(), request.port());
    if (!routes.contains(new Route(request.source().address(), target.address()))
        || !published.isListening(target)
        || !ports.admitDirect(client, request.port())) {
      return Optional.empty();
    }
    published.expectDirect(client.peer(), request.source(), target);
    return Optional.of(target);
  }

  @Override
  public void close() {
    listener.close();
    clients.forEach(Connection::abort);
  }
}
