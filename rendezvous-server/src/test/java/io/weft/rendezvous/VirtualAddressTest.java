package io.weft.rendezvous;

import static io.weft.rendezvous.federation.AddressBook.candidate;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.NodeName;
import io.weft.VirtualAddresses;
import io.weft.bootstrap.BootstrapMessage.FindAddress;
import io.weft.trust.Keyring;
import io.weft.trust.Ticket;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Two names whose hashes collide, at one server and at several. */
class VirtualAddressTest extends FederationFixture {
  private static NodeName inLyon;
  private static NodeName inParis;
  private static Inet4Address contested;

  private final Map<NodeName, Ticket> tickets = new HashMap<>();
  private long attempts;

  private record Joined(TestClient client, Inet4Address address) {}

  @BeforeAll
  static void findCollision() {
    Map<Inet4Address, NodeName> lyon = new HashMap<>();
    for (int i = 0; inLyon == null; i++) {
      lyon.put(candidate(name("n" + i), 0), name("n" + i));
      inParis = name("n" + i + ".paris");
      contested = candidate(inParis, 0);
      assertTrue(VirtualAddresses.contains(contested), contested::toString);
      inLyon = lyon.get(contested);
    }
  }

  private Joined register(Rendezvous at, NodeName node, Inet4Address... held) throws IOException {
    if (!tickets.containsKey(node)) {
      tickets.put(node, ticketFor(node.toString()));
    }
    TestClient client = connect(at, tickets.get(node));
    Optional<Inet4Address> kept = List.of(held).stream().findAny();
    return new Joined(client, client.register(tickets.get(node), node, attempts++, kept));
  }

  private Rendezvous siteServer(String site) throws IOException {
    return own(Rendezvous.startQuietly(GRID.inviteServer(site, NEVER), ANY_PORT));
  }

  private static void assertHolder(NodeName holder, Inet4Address address, Joined asker)
      throws IOException {
    assertEquals(List.of(holder.toString()), asker.client.ask(new FindAddress(1, address)));
  }

  @Test
  void theSecondNameGetsItsNextCandidate() throws IOException {
    start();
    Joined first = register(server, inLyon);
    Joined second = register(server, inParis);
    assertEquals(List.of(contested, candidate(inParis, 1)), List.of(first.address, second.address));
    assertHolder(inLyon, first.address, second);
    assertHolder(inParis, second.address, first);
    assertEquals(List.of(), first.client.ask(new FindAddress(1, candidate(inParis, 2))));
  }

  @Test
  void aNodeCannotAskForTheAddressOfAnother() throws IOException {
    start();
    register(server, inLyon);
    assertEquals(candidate(name("other"), 0), register(server, name("other"), contested).address);
  }

  @Test
  void theAddressOfANodeThatHasLostItsConnectionWaitsForIt() throws Exception {
    start();
    register(server, inLyon).client.close();
    awaitReach(1, 0, List.of(server));
    assertNotEquals(contested, register(server, inParis).address);
    assertEquals(contested, register(server, inLyon, contested).address);
  }

  @Test
  void aNodeKeepsItsLaterCandidateInAFailover() throws Exception {
    List<Rendezvous> servers = chain(2);
    register(servers.getLast(), inLyon);
    awaitReach(2, 1, servers);
    Inet4Address held = register(servers.getFirst(), inParis).address;
    assertEquals(candidate(inParis, 1), held);
    awaitReach(2, 2, servers);

    servers.getFirst().close();
    Joined moved = register(servers.getLast(), inParis, held);
    assertEquals(held, moved.address);
    assertHolder(inParis, held, moved);
    assertEquals(held, register(newServer(), inParis, held).address, "at a server that knows none");
  }

  @Test
  void aRestartedServerReservesTheAddressesOfTheWholeGrid(@TempDir Path state) throws Exception {
    InetSocketAddress address = newServer().address();
    restart(address, state);
    Rendezvous lyon = siteServer("lyon");
    TestDialer uplink = link(lyon, server);
    Joined holder = register(lyon, inLyon);
    awaitReach(2, 1, List.of(server));

    uplink.cut();
    restart(address, state);
    assertEquals(candidate(inParis, 1), register(server, inParis).address);
    uplink.restore();
    awaitReach(2, 2, List.of(server, lyon));
    assertHolder(inLyon, contested, holder);
    server.close();
  }

  private void restart(InetSocketAddress address, Path state) throws IOException {
    server.close();
    Keyring keyring = new Keyring(GRID.rendezvousTicket());
    server = own(Rendezvous.start(keyring, state, address, limits, Optional.empty()));
  }

  @Test
  void whenServersMeetTheLaterNodeGetsAnotherAddress() throws Exception {
    List<Rendezvous> servers = List.of(newServer(), newServer());
    Joined early = register(servers.getFirst(), inLyon);
    Joined late = register(servers.getLast(), inParis);
    link(servers.getFirst(), servers.getLast());
    assertMoves(late, servers.getLast(), early, servers);
  }

  @Test
  void theHubDecidesBetweenTheServersOfTwoSites() throws Exception {
    List<Rendezvous> servers = List.of(siteServer("lyon"), newServer(), siteServer("paris"));
    // The time that a site's server states does not count, but when the hub learns of the claim.
    Joined late = register(servers.getLast(), inParis);
    Joined early = register(servers.getFirst(), inLyon);
    link(servers.getFirst(), server);
    awaitReach(2, 1, List.of(server));
    link(servers.getLast(), server);
    assertMoves(late, servers.getLast(), early, servers);
  }

  private void assertMoves(Joined late, Rendezvous at, Joined early, List<Rendezvous> servers)
      throws Exception {
    assertEquals(List.of(contested, contested), List.of(early.address, late.address));
    late.client.expectRefusal("has the virtual address " + contested.getHostAddress());
    Joined moved = register(at, inParis, contested);
    assertEquals(candidate(inParis, 1), moved.address);
    awaitReach(servers.size(), 2, servers);
    assertHolder(inLyon, contested, moved);
    assertHolder(inParis, moved.address, early);
  }
}
