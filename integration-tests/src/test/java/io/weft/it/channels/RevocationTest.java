package io.weft.it.channels;

import static io.weft.it.channels.OpenGrid.LOOPBACK;
import static io.weft.it.channels.OpenGrid.assertCarries;
import static io.weft.it.channels.OpenGrid.assertSays;
import static io.weft.it.channels.OpenGrid.echoes;
import static io.weft.it.channels.OpenGrid.ping;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.weft.ConfigException;
import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.Listener;
import io.weft.Node;
import io.weft.NodeBuilder;
import io.weft.NodeConfig;
import io.weft.authority.Authority;
import io.weft.internal.files.SecretFiles;
import io.weft.internal.lifecycle.Resources;
import io.weft.rendezvous.Rendezvous;
import io.weft.rendezvous.RevocationReceipt;
import io.weft.support.link.SocketLink;
import io.weft.trust.Ticket;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** What nodes do when a ticket is revoked or replaced. */
@Timeout(60)
class RevocationTest {
  private static final Duration DAY = Duration.ofDays(1);
  private static final Duration BRIEF_LIFE = Duration.ofSeconds(15);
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
    Rendezvous started =
        Rendezvous.startQuietly(ticket, new InetSocketAddress(LOOPBACK, ReservedPorts.next()));
    open.add(started);
    return started;
  }

  private Ticket invite(Rendezvous... at) throws IOException {
    return invite(DAY, Stream.of(at).map(Rendezvous::address).toList());
  }

  private Ticket invite(Duration life, List<InetSocketAddress> at) throws IOException {
    return authority.invite("lyon", "*", life, at);
  }

  private void restartServer() throws IOException {
    server.close();
    server = Rendezvous.startQuietly(authority.rendezvousTicket(), server.address());
    open.add(server);
  }

  /** Each builder has a state folder of its own, so that a node learns only by the network. */
  private NodeBuilder builder(String ticket) throws IOException {
    return builder(ticket, Files.createTempDirectory(folder, "home"));
  }

  private NodeBuilder builder(String ticket, Path state) {
    return new NodeBuilder(
            Map.of("XDG_STATE_HOME", state.toString(), NodeConfig.PLAIN_ON_HOST, "on"))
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
    RevocationReceipt.send(
        authority.revoker().revoke(List.of(ticket.credential().id())),
        authority.publisherTicket(),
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

  @Test
  void aStoredListOutlastsTheNodeAndAServerThatHasLostIt() throws Exception {
    Path state = folder.resolve("state");
    Ticket stolen = invite(server);
    NodeBuilder honest = builder(invite(server).encode(), state).name("a");
    honest.join().close();
    assertFalse(Files.exists(state), "a grid with no revocation writes nothing");
    revoke(stolen, server);
    honest.join().close();

    restartServer();
    Node thief = join("thief", stolen.encode());
    open.add(honest.join());
    assertThrows(IOException.class, () -> ping(thief, "a"));
    while (server.trouble().isEmpty()) {
      Thread.sleep(20);
    }
    assertSays(assertThrows(IOException.class, () -> join("b", stolen.encode())), "revoked");
  }

  @Test
  void aNodeThatCannotStoreTheListStillJoins() throws Exception {
    revoke(invite(server), server);
    Path noFolder = Files.createFile(folder.resolve("file"));
    try (Node node = builder(invite(server).encode(), noFolder).join()) {
      ping(node, node.name()).abort();
    }
  }

  @Test
  void aNodeDoesNotRegisterWithARevokedServerThatWithholdsTheList() throws Exception {
    Ticket stolen = authority.inviteServer("*", DAY);
    Rendezvous rogue = serve(stolen);
    Node b = join("b", invite(server).encode());
    revoke(stolen, server);
    join("a", invite(rogue, server).encode());
    assertEquals(0, rogue.counters().nodes());
    ping(b, "a");
  }

  @Test
  void aSilentServerDoesNotKeepANodeFromJoining() throws Exception {
    try (ServerSocket silent = new ServerSocket(0, 1, LOOPBACK)) {
      var addresses = List.of(server.address(), (InetSocketAddress) silent.getLocalSocketAddress());
      join("a", invite(DAY, addresses).encode());
      try (Socket asked = silent.accept()) {
        assertEquals(1, server.counters().nodes());
        asked.setSoTimeout(100);
        assertThrows(
            SocketTimeoutException.class,
            asked.getInputStream()::readAllBytes,
            "the join is over while the node still waits for this server");
      }
    }
  }

  @Test
  void connectionsEndWithTheirTicketUnlessItWasRenewed() throws Exception {
    Node b = join("b", invite(server).encode());
    for (String stack : STACKS) {
      ping(join("scout-" + open.size(), invite(server).encode()), "b", stack).abort();
    }
    Ticket brief = invite(BRIEF_LIFE, List.of(server.address()));
    Path file = SecretFiles.restrict(Files.writeString(folder.resolve("ticket"), brief.encode()));
    Node renewed = join("renewed", file.toString());
    Node lapsed = join("lapsed", brief.encode());
    List<Connection> kept = new ArrayList<>();
    List<Connection> doomed = new ArrayList<>(List.of(ping(lapsed, "lapsed")));
    for (String stack : STACKS) {
      kept.add(ping(renewed, "b", stack));
      kept.add(ping(b, "renewed", stack));
      doomed.add(link(lapsed, b, stack));
    }
    Files.writeString(file, invite(server).encode() + "\n");

    doomed.forEach(RevocationTest::assertBreaks);
    assertSays(assertBreaks(doomed.getFirst()), "expired");
    awaitEnforced(brief);
    for (Connection connection : kept) {
      echoes(connection);
    }
  }

  @Test
  void aRenewalReachesAPeerToWhichThereIsNoControlChannel() throws Exception {
    Path site =
        Files.writeString(
            folder.resolve("site.xml"), "<site><rule channel='control' use='tls/relay'/></site>");
    Ticket first = invite(server);
    Path file = SecretFiles.restrict(Files.writeString(folder.resolve("ticket"), first.encode()));
    Node a = builder(file.toString()).name("a").siteFile(site).join();
    open.add(a);
    Node b = builder(invite(server).encode()).name("b").siteFile(site).join();
    open.add(b);
    Connection copy = link(join("thief", first.encode()), b, "tls/tcp");
    Connection kept = ping(a, "b", "tls/tcp");
    restartServer();
    while (server.counters().nodes() < 3) {
      Thread.sleep(20);
    }

    Ticket second = invite(server);
    Files.writeString(file, second.encode() + "\n");
    while (b.paths().stream()
        .noneMatch(path -> path.peer().equals("a.lyon") && path.service().isEmpty())) {
      Thread.sleep(20);
    }
    awaitShown(second, b, "a");
    revoke(first, server);
    assertBreaks(copy);
    echoes(kept);
  }

  @Test
  void aPeerDoesNotMoveToAnotherOwnersNodeWhileTheFirstIsConnected() throws Exception {
    Rendezvous spare = serve(authority.rendezvousTicket());
    Node a = join("a", invite(server).encode());
    Node b = join("b", invite(server, spare).encode());
    Connection first = ping(b, "a", "tls/tcp");
    ping(a, "b", "tls/tcp");
    server.close();
    while (spare.counters().nodes() == 0) {
      Thread.sleep(20);
    }

    Node newcomer = join("a", invite(spare).encode());
    assertSays(assertThrows(IOException.class, () -> ping(newcomer, "b")), "another owner");
    assertEquals(first.peerOwner(), ping(b, "a", "tls/tcp").peerOwner());
  }

  /** Nodes and servers look for expired tickets every second. */
  private static void awaitEnforced(Ticket ticket) throws InterruptedException {
    Thread.sleep(Duration.between(Instant.now(), ticket.credential().expires().plusSeconds(3)));
  }
}
