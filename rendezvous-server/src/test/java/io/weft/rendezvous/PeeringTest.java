package io.weft.rendezvous;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.bootstrap.BootstrapMessage;
import io.weft.bootstrap.BootstrapMessage.Entry;
import io.weft.bootstrap.BootstrapMessage.ListNodes;
import io.weft.bootstrap.BootstrapMessage.NodeList;
import io.weft.bootstrap.BootstrapMessage.Ping;
import io.weft.bootstrap.BootstrapMessage.Register;
import io.weft.bootstrap.BootstrapMessage.Route;
import io.weft.bootstrap.BootstrapMessage.Routed;
import io.weft.bootstrap.BootstrapMessage.Undeliverable;
import io.weft.bootstrap.Bytes;
import io.weft.internal.framing.FrameReader;
import io.weft.internal.text.Text;
import io.weft.rendezvous.federation.ServerMessage.Hello;
import io.weft.spi.Deadline;
import io.weft.trust.Ticket;
import io.weft.trust.Trust;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import javax.net.ssl.SSLEngine;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("system")
class PeeringTest extends FederationFixture {
  @Test
  void messagesCrossSeveralServersInOrderAndAllNodesAreListed() throws Exception {
    List<Rendezvous> servers = chain(4);
    TestClient a = join(servers.getFirst(), "a.lyon");
    TestClient b = join(servers.getLast(), "b.paris");
    awaitReach(4, 2, servers);

    for (int i = 0; i < 500; i++) {
      a.send(new Route(name("b.paris"), ByteBuffer.allocate(4).putInt(i).array()));
    }
    for (int i = 0; i < 500; i++) {
      assertEquals(i, ByteBuffer.wrap(b.expect(Routed.class).payload()).getInt());
    }
    await(() -> servers.stream().allMatch(one -> one.counters().routedMessages() == 500));

    b.send(new ListNodes(1, "*"));
    assertEquals(
        List.of(name("a.lyon"), name("b.paris")),
        b.expect(NodeList.class).entries().stream().map(Entry::name).toList());
  }

  @Test
  void aNodeThatHasJustJoinedCanBeAnsweredAtOnce() throws Exception {
    List<Rendezvous> servers = chain(3);
    TestClient b = join(servers.getLast(), "b");
    awaitReach(3, 1, servers);
    for (int i = 0; i < 20; i++) {
      TestClient a = join(servers.getFirst(), "a" + i);
      assertArrives(a, "b", b);
      assertArrives(b, "a" + i, a);
    }
  }

  @Test
  void aLoopDeliversOnceAndASilentLinkIsRoutedAroundAndRedialled() throws Exception {
    List<Rendezvous> ring = chain(3);
    TestClient a = join(ring.getFirst(), "a");
    TestClient b = join(ring.getLast(), "b");
    TestClient sender = join(ring.getFirst(), "sender");
    join(ring.getLast(), "sink");
    awaitReach(3, 4, ring);
    Rendezvous middle = ring.get(1);
    TestDialer shortcut = link(ring.getLast(), ring.getFirst());
    awaitShortcut(a, b, middle);

    shortcut.silence();
    // What is sent as the link is given up may be lost or bounce, so other nodes find the moment.
    long before = middle.counters().routedMessages();
    for (Deadline deadline = TestClient.soon();
        middle.counters().routedMessages() == before;
        Thread.sleep(20)) {
      assertFalse(deadline.expired(), "messages never left the silent link");
      sender.send(new Route(name("sink"), new byte[1]));
    }
    assertArrives(a, "b", b);

    shortcut.restore();
    awaitShortcut(a, b, middle);
    assertEquals(2, shortcut.dials());
    b.expectNothing();
  }

  private static void awaitShortcut(TestClient a, TestClient b, Rendezvous middle)
      throws Exception {
    for (Deadline deadline = TestClient.soon(); !deadline.expired(); Thread.sleep(20)) {
      long before = middle.counters().routedMessages();
      assertArrives(a, "b", b);
      assertArrives(a, "b", b); // The first is counted before the second is passed on.
      if (middle.counters().routedMessages() == before) {
        return;
      }
    }
    throw new AssertionError("messages never took the shortcut");
  }

  @Test
  void aSiteIsServedWhileItsUplinkIsDownAndARestartedServerLearnsEverything() throws Exception {
    Rendezvous hub = newServer();
    List<Rendezvous> sites = List.of(newServer(), newServer());
    sites.forEach(site -> link(site, hub));
    TestClient a = join(sites.getFirst(), "a.lyon");
    TestClient b = join(sites.getLast(), "b.paris");
    awaitReach(3, 2, sites);

    hub.close();
    awaitReach(1, 1, sites);
    assertArrives(a, "c.lyon", join(sites.getFirst(), "c.lyon"));
    Undeliverable bounce = assertBounces(a, "b.paris");
    assertEquals(OptionalLong.empty(), bounce.departed());
    assertTrue(
        bounce.reason().contains(Text.hostPort(hub.address()) + " is down"), bounce.reason());

    own(Rendezvous.startQuietly(GRID.rendezvousTicket(), hub.address()));
    awaitReach(3, 3, sites);
    assertArrives(a, "b.paris", b);
  }

  @Test
  void everyServerMayBeGivenTheSameListOfPeers() throws Exception {
    List<Rendezvous> servers = List.of(newServer(), newServer(), newServer());
    servers.forEach(from -> servers.forEach(to -> link(from, to)));
    TestClient a = join(servers.get(0), "a");
    TestClient b = join(servers.get(1), "b");
    awaitReach(3, 2, servers);

    assertArrives(a, "b", b);
    b.expectNothing();
    while (assertBounces(a, "nobody").reason().contains("is down")) {
      Thread.sleep(20);
    }
  }

  @Test
  void whatAnotherServerSeesOfAnotherSitesNetworkIsNotPassedOn() throws Exception {
    List<Rendezvous> servers = chain(2);
    TestClient b = join(servers.getFirst(), "b.lyon");
    TestClient near = join(servers.getFirst(), "near.paris");
    TestClient far = join(servers.getLast(), "far.paris");
    TestClient kin = join(servers.getLast(), "kin.lyon");
    awaitReach(2, 4, servers);

    assertTrue(assertArrives(near, "b.lyon", b).fromAddress().isLoopbackAddress());
    assertTrue(assertArrives(kin, "b.lyon", b).fromAddress().isLoopbackAddress());
    assertTrue(assertArrives(far, "b.lyon", b).fromAddress().isAnyLocalAddress());
  }

  @Test
  void aFullQueueAtAnotherServerIsReportedToTheSender() throws Exception {
    List<Rendezvous> servers = chain(2);
    TestClient a = join(servers.getFirst(), "a");
    join(servers.getLast(), "slow");
    awaitReach(2, 2, servers);

    for (int sent = 0; sent < 4096; sent++) {
      a.send(new Route(name("slow"), new byte[BootstrapMessage.MAX_PAYLOAD_BYTES]));
      a.send(new Ping());
      if (a.receive() instanceof Undeliverable bounce
          && bounce.reason().contains("is not reading")) {
        return;
      }
    }
    throw new AssertionError("the sender was never told");
  }

  @Test
  void aSitesServerTakesNoNodeOfAnotherSiteAndIsNoNodeItself() throws Exception {
    Ticket ticket = GRID.inviteServer("lyon", NEVER);
    Rendezvous site = own(Rendezvous.startQuietly(ticket, ANY_PORT));
    join(site, "a.lyon");

    String reason = assertThrows(IOException.class, () -> join(site, "b.paris")).getMessage();
    assertTrue(reason.contains("serves only the site lyon"), reason);
    SSLEngine heedless = new Trust(ticketFor("b.paris")).engineToPeer(true, ticket.credential());
    TestClient stranger = own(new TestClient(site.address(), heedless));
    stranger.send(new Register(name("b.paris"), 7, 0, Bytes.EMPTY));
    stranger.expectRefusal("serves only the site lyon");
    claim(newServer(), ticket, "c.lyon", 0).expectRefusal("ticket of a rendezvous");
  }

  @Test
  void aNodeCannotBeAPeer() throws Exception {
    TestClient node = connect(newServer(), invite("*"));
    node.link.write(FrameReader.frame(new Hello(1, Map.of()).encode()), TestClient.soon());
    node.expectRefusal("must register a node");
  }
}
