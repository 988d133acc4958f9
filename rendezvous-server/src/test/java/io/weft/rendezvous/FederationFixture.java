package io.weft.rendezvous;

import io.weft.bootstrap.BootstrapMessage.Registered;
import io.weft.bootstrap.BootstrapMessage.Route;
import io.weft.bootstrap.BootstrapMessage.Routed;
import io.weft.bootstrap.BootstrapMessage.Undeliverable;
import io.weft.trust.Ticket;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Several servers of one grid on loopback. */
abstract class FederationFixture extends RendezvousFixture {
  Rendezvous newServer() throws IOException {
    start();
    return server;
  }

  /** Has {@code from} dial {@code to}. */
  static TestDialer link(Rendezvous from, Rendezvous to) {
    TestDialer dialer = new TestDialer();
    from.peerWith(to.address(), dialer);
    return dialer;
  }

  /** Starts servers of which each dials the one before. */
  List<Rendezvous> chain(int length) throws IOException, InterruptedException {
    List<Rendezvous> servers = new ArrayList<>(List.of(newServer()));
    while (servers.size() < length) {
      servers.add(newServer());
      link(servers.getLast(), servers.get(servers.size() - 2));
    }
    awaitReach(length, 0, servers);
    return servers;
  }

  static void awaitReach(int servers, int nodes, List<Rendezvous> at) throws InterruptedException {
    Rendezvous.Reach wanted = new Rendezvous.Reach(servers, nodes);
    await(() -> at.stream().allMatch(one -> one.reach().equals(wanted)));
  }

  static Ticket ticketFor(String node) throws IOException {
    return GRID.invite(name(node).site(), "*", OWNER, NEVER, List.of());
  }

  TestClient connect(Rendezvous at, Ticket ticket) throws IOException {
    return own(new TestClient(at.address(), ticket));
  }

  TestClient claim(Rendezvous at, Ticket ticket, String node, long attempt) throws IOException {
    TestClient client = connect(at, ticket);
    client.register(ticket, name(node), 7, attempt);
    return client;
  }

  TestClient join(Rendezvous at, String node) throws IOException {
    TestClient client = claim(at, ticketFor(node), node, 0);
    client.expect(Registered.class);
    return client;
  }

  static Routed assertArrives(TestClient from, String name, TestClient to) throws IOException {
    from.send(new Route(name(name), new byte[] {42}));
    return to.expect(Routed.class);
  }

  static Undeliverable assertBounces(TestClient from, String name) throws IOException {
    from.send(new Route(name(name), new byte[1]));
    return from.expect(Undeliverable.class);
  }
}
