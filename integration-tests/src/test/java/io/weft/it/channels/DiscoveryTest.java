package io.weft.it.channels;

import static io.weft.ConnectFailedException.Reason.NO_SUCH_NODE;
import static io.weft.ConnectFailedException.Reason.NO_SUCH_SERVICE;
import static io.weft.it.channels.OpenGrid.LOOPBACK;
import static io.weft.it.channels.OpenGrid.assertFails;
import static io.weft.it.channels.OpenGrid.assertSays;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.Access;
import io.weft.AmbiguousLabelException;
import io.weft.Member;
import io.weft.MemberEvent;
import io.weft.MemberWatcher;
import io.weft.Node;
import io.weft.NodeBuilder;
import io.weft.NodeName;
import io.weft.RendezvousStatus;
import io.weft.RendezvousStatus.State;
import io.weft.ServiceListing;
import io.weft.VirtualAddresses;
import io.weft.internal.net.LocalHostName;
import io.weft.rendezvous.Rendezvous;
import io.weft.rendezvous.federation.AddressBook;
import io.weft.support.link.SocketLink;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetSocketAddress;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What a node can find out about the other nodes, their services and its rendezvous. */
class DiscoveryTest extends OnOpenGrid {
  private static final Duration LIFETIME = Duration.ofDays(99);

  private NodeBuilder builder(String site, String owner, InetSocketAddress... servers)
      throws IOException {
    String ticket = grid.authority.invite(site, "*", owner, LIFETIME, List.of(servers)).encode();
    return new NodeBuilder(Map.of()).ticket(ticket).interfaces("lo");
  }

  private Node guest() throws IOException {
    return grid.own(builder("oslo", "bob", grid.rendezvous.address()).name("guest").join());
  }

  private static String next(MemberWatcher watcher) throws IOException {
    MemberEvent event = watcher.take();
    return event.kind() + " " + event.member().name();
  }

  @Test
  void aMemberIsFoundByNameLabelAndAddress() throws IOException {
    Node asker = grid.join("asker.lyon");
    Node guest = guest();
    Member found = asker.member("guest.oslo.weft").orElseThrow();
    assertEquals(
        List.of("guest.oslo", "bob", "guest-oslo", guest.virtualAddress()),
        List.of(found.name(), found.owner(), found.hostLabel(), found.virtualAddress()));
    assertTrue(VirtualAddresses.contains(found.virtualAddress()));
    assertEquals(Optional.of(found), asker.memberByHostLabel("Guest-OSLO"));
    assertEquals(Optional.of(found), asker.memberByAddress(guest.virtualAddress()));
    assertEquals(List.of(asker.member("asker").orElseThrow(), found), asker.nodes());

    assertEquals(Optional.empty(), asker.member("guest"));
    assertEquals(Optional.empty(), asker.memberByAddress(LOOPBACK));
    for (String text :
        List.of("", "-", "guest", "guest-oslo.org", "a-".repeat(63) + "a", "a-".repeat(500))) {
      assertEquals(Optional.empty(), asker.memberByHostLabel(text));
    }
  }

  @Test
  void aNodeWhoseHashCollidedKeepsItsAddressWhenTheRendezvousForgetsAll() throws Exception {
    Map<Inet4Address, NodeName> hashed = new HashMap<>();
    NodeName first = null;
    NodeName second = null;
    for (int i = 0; first == null; i++) {
      second = new NodeName("n" + i, "lyon");
      first = hashed.put(AddressBook.candidate(second, 0), second);
    }
    Node early = grid.join(first.toString());
    Node late = grid.join(second.toString());
    Inet4Address address = late.virtualAddress();
    assertEquals(AddressBook.candidate(second, 0), early.virtualAddress());
    assertEquals(AddressBook.candidate(second, 1), address);

    early.close();
    BlockingQueue<RendezvousStatus> changes = observe(late);
    grid.restartRendezvous();
    awaitRejoin(changes);
    assertEquals(address, late.virtualAddress());
    assertEquals(late.name(), late.memberByAddress(address).orElseThrow().name());
  }

  @Test
  void anAmbiguousLabelIsRefusedWithBothNames() throws IOException {
    Node one = grid.join("a-b.c");
    assertEquals("a-b.c", one.memberByHostLabel("a-b-c").orElseThrow().name());
    grid.join("a.b-c");
    assertSays(
        assertThrows(AmbiguousLabelException.class, () -> one.memberByHostLabel("a-b-c")),
        "a-b.c and a.b-c");
  }

  @Test
  void aNodeWithoutANameShowsUserAndHost() throws IOException {
    try (Node node = builder("lyon", "alice", grid.rendezvous.address()).join()) {
      for (String part :
          List.of(System.getProperty("user.name"), LocalHostName.name(System.getenv()))) {
        String start = part.toLowerCase(Locale.ROOT).replaceFirst("([a-z0-9]{0,20}).*", "$1");
        assertTrue(node.name().contains(start), node.name());
      }
    }
  }

  @Test
  void aCallerSeesOnlyTheServicesThatItMayUse() throws IOException {
    Node server =
        grid.join(
            "server.lyon",
            "<allow service='public' peer='*.*'/>",
            "<allow service='ledger' peer='auditor.lyon'/>");
    for (String service : List.of("public", "results", "ledger")) {
      server.listen(service);
    }
    server.listen("job", new Access.Owners(List.of("bob"), "--with"));
    Node colleague = grid.join("colleague.lyon");
    Node guest = guest();

    assertEquals(List.of("job", "public", "results"), colleague.services("server"));
    assertEquals(List.of("job", "public", "results"), server.services("server"));
    assertEquals(List.of("job", "public"), guest.services("server.lyon"));
    ServiceListing all = guest.services(Duration.ofSeconds(30));
    assertEquals(
        Map.of("server.lyon", List.of("job", "public"), "colleague.lyon", List.of()), all.byNode());
    assertEquals(Map.of(), all.unanswered());

    assertFails(
        NO_SUCH_SERVICE, () -> colleague.connect("server", "result"), "did you mean results?");
    String refusal =
        assertFails(NO_SUCH_SERVICE, () -> guest.connect("server.lyon", "result")).getMessage();
    assertTrue(refusal.endsWith("nothing listens on result; it offers job, public"), refusal);
  }

  @Test
  void aCallersOwnLimitsHideServicesToo() throws IOException {
    Node server = grid.join("server.lyon");
    server.listen("results");
    server.listen("web");
    Node limited = grid.join("limited.lyon", "<limit service='web result'/>");
    assertEquals(List.of("web"), limited.services("server"));
    String refusal =
        assertFails(NO_SUCH_SERVICE, () -> limited.connect("server", "result")).getMessage();
    assertTrue(refusal.endsWith("; it offers web"), refusal);
  }

  @Test
  void aListOfServicesMayBeLongerThanAFrame() throws IOException {
    Node server = grid.join("server.lyon");
    List<String> names = IntStream.range(1000, 2000).mapToObj(i -> i + "x".repeat(120)).toList();
    for (String name : names) {
      server.listen(name);
    }
    assertEquals(names, grid.join("client.lyon").services("server"));
  }

  @Test
  void aWrongNameGetsSuggestions() throws IOException {
    Node asker = grid.join("asker.lyon");
    grid.join("solver.paris");
    grid.join("solver.lyon");
    assertFails(
        NO_SUCH_NODE,
        () -> asker.connect("slover", "x"),
        "did you mean solver.lyon or solver.paris?");
    assertFails(NO_SUCH_NODE, () -> asker.services("solver-paris"), "did you mean solver.paris");
    String unlike =
        assertFails(NO_SUCH_NODE, () -> asker.services("zzz"), "weft nodes").getMessage();
    assertFalse(unlike.contains("did you mean"), unlike);
  }

  @Test
  void joinsAndDeparturesAreReportedAcrossServersAndAFailoverIsNeither() throws Exception {
    Rendezvous spare =
        grid.own(
            Rendezvous.startQuietly(
                grid.authority.inviteServer("*", LIFETIME), new InetSocketAddress(LOOPBACK, 0)));
    Node far =
        grid.own(
            builder("oslo", "bob", spare.address(), grid.rendezvous.address()).name("far").join());
    Inet4Address address = far.virtualAddress();
    Node near = grid.join("near.lyon");
    MemberWatcher watcher = near.watchMembers();
    assertEquals("JOINED near.lyon", next(watcher));

    spare.peerWith(grid.rendezvous.address(), (to, _) -> new SocketLink(SocketChannel.open(to)));
    assertEquals("JOINED far.oslo", next(watcher));
    try (Node _ = builder("oslo", "bob", spare.address()).name("brief").join()) {
      assertEquals("JOINED brief.oslo", next(watcher));
    }
    assertEquals("LEFT brief.oslo", next(watcher));

    BlockingQueue<RendezvousStatus> changes = observe(far);
    spare.close();
    assertEquals("127.0.0.1:" + grid.rendezvous.address().getPort(), awaitRejoin(changes).server());
    assertEquals(address, far.virtualAddress());
    assertEquals("far.oslo", near.memberByAddress(address).orElseThrow().name());
    far.close();
    assertEquals("LEFT far.oslo", next(watcher));
    assertEquals(Optional.empty(), watcher.poll(Duration.ZERO));
    near.close();
    assertThrows(ClosedChannelException.class, watcher::take);
  }

  @Test
  void aRestartOfTheRendezvousShowsInTheStatusAndChangesNoMember() throws Exception {
    Node watching = grid.join("a.lyon");
    Node other = grid.join("b.lyon");
    Inet4Address address = other.virtualAddress();
    MemberWatcher watcher = watching.watchMembers();
    assertEquals(List.of("JOINED a.lyon", "JOINED b.lyon"), List.of(next(watcher), next(watcher)));
    BlockingQueue<RendezvousStatus> changes = observe(watching);
    BlockingQueue<RendezvousStatus> others = observe(other);

    grid.rendezvous.close();
    assertEquals(State.RECONNECTING, changes.take().state());
    assertEquals(State.RECONNECTING, others.take().state());
    RendezvousStatus away = watching.reconnect().get();
    assertEquals(State.RECONNECTING, away.state());
    assertTrue(
        away.problem().orElseThrow().contains("cannot reach the rendezvous"), away::toString);
    assertThrows(IOException.class, () -> watching.member("b"));
    assertThrows(IOException.class, watching::watchMembers);

    grid.restartRendezvous();
    for (Node node : List.of(watching, other)) {
      RendezvousStatus back = node.reconnect().get();
      assertEquals(
          List.of(State.CONNECTED, "tls/tcp", Optional.empty()),
          List.of(back.state(), back.assembly(), back.problem()));
    }
    assertEquals(address, watching.member("b").orElseThrow().virtualAddress());
    grid.join("c.lyon");
    assertEquals("JOINED c.lyon", next(watcher));
  }

  @Test
  void aNodeWhoseNameWasTakenReportsThatItIsRefused() throws Exception {
    Rendezvous apart =
        grid.own(
            Rendezvous.startQuietly(
                grid.authority.inviteServer("*", LIFETIME), new InetSocketAddress(LOOPBACK, 0)));
    grid.join("a.lyon");
    Node late = grid.own(builder("lyon", "bob", apart.address()).name("a").join());
    BlockingQueue<RendezvousStatus> changes = observe(late);
    apart.peerWith(grid.rendezvous.address(), (to, _) -> new SocketLink(SocketChannel.open(to)));
    assertEquals(State.RECONNECTING, changes.take().state());
    RendezvousStatus refused = late.reconnect().get();
    assertEquals(List.of(State.REFUSED, false), List.of(refused.state(), refused.loginRefused()));
    assertTrue(refused.problem().orElseThrow().contains("is in use"), refused::toString);
  }

  /** Returns the changes that follow the present, connected state. */
  private BlockingQueue<RendezvousStatus> observe(Node node) throws InterruptedException {
    BlockingQueue<RendezvousStatus> changes = new LinkedBlockingQueue<>();
    grid.own(node.onRendezvousChange(changes::add));
    assertEquals(State.CONNECTED, changes.take().state());
    return changes;
  }

  private static RendezvousStatus awaitRejoin(BlockingQueue<RendezvousStatus> changes)
      throws InterruptedException {
    RendezvousStatus status;
    do {
      status = changes.take();
    } while (status.state() != State.CONNECTED);
    return status;
  }
}
