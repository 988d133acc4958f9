package io.weft.it.channels;

import static io.weft.it.channels.OpenGrid.LOOPBACK;
import static io.weft.it.channels.OpenGrid.assertCarries;
import static io.weft.it.channels.OpenGrid.assertSays;
import static io.weft.it.channels.OpenGrid.echoes;
import static io.weft.it.channels.OpenGrid.ping;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.weft.ConfigException;
import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.Listener;
import io.weft.Node;
import io.weft.NodeBuilder;
import io.weft.NodeConfig;
import io.weft.authority.Authority;
import io.weft.rendezvous.Publication;
import io.weft.rendezvous.Rendezvous;
import io.weft.support.Resources;
import io.weft.support.SecretFiles;
import io.weft.support.link.SocketLink;
import io.weft.trust.Ticket;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What nodes do when a ticket is revoked or replaced. */
class RevocationTest {
  private static final Duration DAY = Duration.ofDays(1);
  private static final List<String> STACKS =
      List.of("shm", "tcp", "tls/tcp", "tls/relay", "mux/resume/tls/tcp");

  @TempDir Path folder;
  private final List<AutoCloseable> open = new ArrayList<>();
  private Authority authority;
  private Rendezvous server;

  @BeforeEach
  void startGrid() throws IOException {
    authority = Authority.init(folder.resolve("grid"), List.of(new InetSocketAddress(LOOPBACK, 1)));
    server = serve(authority.rendezvousTicket());
  }

  @AfterEach
  void stopGrid() {
    open.reversed().forEach(Resources::closeQuietly);
  }

  private Rendezvous serve(Ticket ticket) throws IOException {
    Rendezvous started = Rendezvous.startQuietly(ticket, new InetSocketAddress(LOOPBACK, 0));
    open.add(started);
    return started;
  }

  private Ticket invite(Rendezvous... at) throws IOException {
    return authority.invite("lyon", "*", DAY, Stream.of(at).map(Rendezvous::address).toList());
  }

  private NodeBuilder builder(String ticket) {
    return new NodeBuilder(Map.of(NodeConfig.PLAIN_ON_HOST, "on"))
        .ticket(ticket)
        .interfaces("lo")
        .plugins(folder.resolve("plugins"));
  }

  private Node join(String name, String ticket) throws IOException {
    Node node = builder(ticket).name(name).join();
    open.add(node);
    return node;
  }

  private void revoke(Ticket ticket, Rendezvous at) throws IOException {
    Publication.send(
        authority.revoker().revoke(List.of(ticket.credential().id())),
        authority.messenger(),
        at.address(),
        (address, _) -> new SocketLink(SocketChannel.open(address)));
  }

  /** Returns the acceptor's end of a connection that has carried bytes. */
  private static Connection link(Node from, Node to, String assembly) throws IOException {
    try (Listener listener = to.listen("in")) {
      Connection out =
          from.connect(to.name(), "in", ConnectOptions.DEFAULTS.withAssembly(assembly));
      Connection in = listener.accept();
      assertCarries(out, in);
      assertEquals(assembly, in.assembly());
      return in;
    }
  }

  private static IOException assertBreaks(Connection connection) {
    return assertThrows(IOException.class, () -> connection.read(ByteBuffer.allocate(1)));
  }

  /** Waits until {@code from} knows its peer by that ticket. */
  private static void awaitShown(Ticket ticket, Node from, String peer) throws Exception {
    while (true) {
      try (Connection probe = ping(from, peer, "tls/tcp")) {
        if (probe.peerChain().equals(ticket.credential().chain())) {
          return;
        }
      }
      Thread.sleep(100);
    }
  }

  @Test
  void everyConnectionOfADerivedTicketEndsAndNoOther() throws Exception {
    Ticket stolen = invite(server);
    String job = builder(stolen.encode()).deriveTicket("job-*", Duration.ofHours(1));
    Node a = join("a", invite(server).encode());
    Node thief = join("job-1", job);
    join("b", invite(server).encode());
    assertSays(assertThrows(ConfigException.class, () -> join("c", job)), "only job-*.lyon");
    List<Connection> doomed = new ArrayList<>(List.of(link(thief, join("job-2", job), "shm")));
    for (String stack : STACKS) {
      doomed.add(link(thief, a, stack));
    }
    doomed.add(ping(a, "job-1", "resume/tls/tcp"));
    Connection spared = ping(a, "b", "mux/resume/tls/tcp");

    revoke(stolen, server);
    doomed.forEach(RevocationTest::assertBreaks);
    assertSays(assertBreaks(doomed.getLast()), "revoked with " + stolen.credential().id());
    echoes(spared);
    assertThrows(IOException.class, () -> ping(thief, "a"));
    assertSays(assertThrows(IOException.class, () -> join("job-3", job)), "has been revoked");
  }

  @Test
  void nodesPassTheListOnToThoseThatReachNoServer() throws Exception {
    Rendezvous spare = serve(authority.rendezvousTicket());
    InetSocketAddress spareAddress = spare.address();
    Ticket stolen = invite(server);
    Ticket both = invite(server, spare);
    spare.close();
    Node a = join("a", both.encode());
    Node b = join("b", invite(server).encode());
    Connection spared = ping(a, "b", "tls/tcp");
    Connection doomed = link(join("thief", stolen.encode()), b, "tls/tcp");
    server.close();

    spare = Rendezvous.startQuietly(authority.rendezvousTicket(), spareAddress);
    open.add(spare);
    revoke(stolen, spare);
    assertSays(assertBreaks(doomed), "thief.lyon is shut out", "has been revoked");
    echoes(spared);
  }

  @Test
  void aNodeLeavesARevokedServer() throws Exception {
    Ticket stolen = authority.inviteServer("*", DAY);
    Rendezvous rogue = serve(stolen);
    InetSocketAddress address = server.address();
    Ticket both = invite(rogue, server);
    server.close();
    Node a = join("a", both.encode());
    server = Rendezvous.startQuietly(authority.rendezvousTicket(), address);
    open.add(server);

    revoke(stolen, rogue);
    while (server.counters().nodes() != 1 || rogue.counters().nodes() != 0) {
      Thread.sleep(20);
    }
    ping(join("b", invite(server).encode()), a.name());
  }

  @Test
  void aReplacedFileCarriesConnectionsPastTheEndOfTheFirstTicket() throws Exception {
    Ticket first = invite(server);
    Path file = SecretFiles.restrict(Files.writeString(folder.resolve("ticket"), first.encode()));
    Node a = join("a", file.toString());
    Node b = join("b", invite(server).encode());
    Connection copy = link(join("thief", first.encode()), b, "tls/tcp");
    List<Connection> kept = new ArrayList<>(List.of(ping(a, "a")));
    for (String stack : List.of("shm", "tls/tcp", "mux/resume/tls/tcp")) {
      kept.add(ping(a, "b", stack));
    }

    Ticket second = invite(server);
    Files.writeString(file, second.encode() + "\n");
    awaitShown(second, b, "a");
    awaitShown(second, a, "a");
    revoke(first, server);
    assertBreaks(copy);

    for (Connection connection : kept) {
      echoes(connection);
    }
    ping(a, "b", "tls/tcp");
    ConnectOptions patient = ConnectOptions.DEFAULTS.withWait(Duration.ofMinutes(1));
    Connection fresh = join("c", invite(server).encode()).connect("a", Node.PING_SERVICE, patient);
    assertEquals(second.credential().chain(), echoes(fresh).peerChain());
  }

  @Test
  void aStreamResumesUnderATicketThatCameDuringItsOutage() throws Exception {
    Ticket first = invite(server);
    InetSocketAddress address = server.address();
    Path file = SecretFiles.restrict(Files.writeString(folder.resolve("ticket"), first.encode()));
    Path site =
        Files.writeString(
            folder.resolve("site.xml"), "<site><rule channel='control' use='tls/relay'/></site>");
    Node a = builder(file.toString()).name("a").siteFile(site).join();
    open.add(a);
    Node b = builder(invite(server).encode()).name("b").siteFile(site).join();
    open.add(b);
    Connection stream = ping(a, "b", "resume/tls/relay");

    // Only the new ticket leads to the new server, so it is in use before the stream can go on.
    server.close();
    Rendezvous moved = serve(authority.rendezvousTicket());
    Ticket second = invite(moved);
    Files.writeString(file, second.encode() + "\n");
    while (moved.counters().nodes() == 0) {
      Thread.sleep(20);
    }
    server = Rendezvous.startQuietly(authority.rendezvousTicket(), address);
    open.add(server);
    server.peerWith(moved.address(), (to, _) -> new SocketLink(SocketChannel.open(to)));

    echoes(stream);
    awaitShown(second, b, "a");
    stream.abort();
  }
}
