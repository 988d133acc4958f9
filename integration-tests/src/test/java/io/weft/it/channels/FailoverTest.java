package io.weft.it.channels;

import static io.weft.it.channels.OpenGrid.LOOPBACK;
import static io.weft.it.channels.OpenGrid.assertSays;
import static io.weft.it.channels.OpenGrid.echoes;
import static io.weft.it.channels.OpenGrid.ping;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.weft.Connection;
import io.weft.Member;
import io.weft.Node;
import io.weft.NodeBuilder;
import io.weft.authority.Authority;
import io.weft.authority.KeyType;
import io.weft.rendezvous.Rendezvous;
import io.weft.spi.Deadline;
import io.weft.support.link.SocketLink;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Nodes whose tickets list several servers. */
class FailoverTest {
  private static final InetSocketAddress ANY_PORT = new InetSocketAddress(LOOPBACK, 0);
  private static final Duration LIFETIME = Duration.ofDays(365);

  private final Authority grid = Authority.create(List.of(new InetSocketAddress(LOOPBACK, 1)));

  private Rendezvous server(String site) throws IOException {
    return Rendezvous.startQuietly(grid.inviteServer(site, LIFETIME), ANY_PORT);
  }

  private Node join(String name, InetSocketAddress... servers) throws IOException {
    String ticket = grid.invite("lyon", "*", LIFETIME, List.of(servers)).encode();
    return new NodeBuilder(Map.of()).ticket(ticket).interfaces("lo").name(name).join();
  }

  private static void awaitReach(Rendezvous at, int servers, int nodes)
      throws InterruptedException {
    Deadline deadline = Deadline.after(Duration.ofSeconds(30));
    while (!at.reach().equals(new Rendezvous.Reach(servers, nodes))) {
      assertFalse(deadline.expired(), at.reach()::toString);
      Thread.sleep(10);
    }
  }

  @Test
  void aNodeMovesToTheNextServerWhenItsOwnDiesAndIsRelayedThere() throws Exception {
    try (Rendezvous first = server("*");
        Rendezvous second = server("*")) {
      second.peerWith(first.address(), (to, _) -> new SocketLink(SocketChannel.open(to)));
      try (Node a = join("a", first.address(), second.address());
          Node b = join("b", second.address(), first.address())) {
        awaitReach(first, 2, 2);
        awaitReach(second, 2, 2);
        assertEquals(List.of(1, 1), List.of(first.counters().nodes(), second.counters().nodes()));
        assertEquals(List.of("a.lyon", "b.lyon"), a.nodes().stream().map(Member::name).toList());
        ping(a, "b", "tls/relay").close();
        assertEquals(
            List.of(1L, 1L),
            List.of(first.counters().relayedLinks(), second.counters().relayedLinks()));

        try (Connection direct = ping(b, "a", "tls/tcp")) {
          first.close();
          awaitReach(second, 1, 2);
          echoes(direct);
          ping(b, "a", "tls/relay").close();
          assertEquals(2, second.counters().relayedLinks());
        }
      }
    }
  }

  @Test
  void serversWithEd25519TicketsShareTheirNames() throws Exception {
    Authority edwards =
        Authority.create(List.of(new InetSocketAddress(LOOPBACK, 1)), KeyType.ED25519);
    try (Rendezvous first = Rendezvous.startQuietly(edwards.inviteServer("*", LIFETIME), ANY_PORT);
        Rendezvous second =
            Rendezvous.startQuietly(edwards.inviteServer("*", LIFETIME), ANY_PORT)) {
      second.peerWith(first.address(), (to, _) -> new SocketLink(SocketChannel.open(to)));
      String ticket = edwards.invite("lyon", "*", LIFETIME, List.of(first.address())).encode();
      try (Node _ = new NodeBuilder(Map.of()).ticket(ticket).interfaces("lo").name("a").join()) {
        awaitReach(second, 2, 1);
      }
    }
  }

  @Test
  void addressesThatAreSilentOrServeAnotherSiteArePassedOver() throws Exception {
    try (ServerSocketChannel silent = ServerSocketChannel.open().bind(ANY_PORT);
        Rendezvous foreign = server("paris");
        Rendezvous own = server("lyon");
        Node _ =
            join(
                "a",
                (InetSocketAddress) silent.getLocalAddress(),
                foreign.address(),
                own.address())) {
      assertEquals(1, own.counters().nodes());
      assertSays(
          assertThrows(IOException.class, () -> join("b", foreign.address())),
          "serves only the site paris");
    }
  }
}
