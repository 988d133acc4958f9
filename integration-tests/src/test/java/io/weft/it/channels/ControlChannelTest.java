package io.weft.it.channels;

import static io.weft.ConnectFailedException.Reason.NO_PATH;
import static io.weft.ConnectFailedException.Reason.NO_SUCH_NODE;
import static io.weft.ConnectFailedException.Reason.NO_SUCH_SERVICE;
import static io.weft.it.channels.OpenGrid.assertCarries;
import static io.weft.it.channels.OpenGrid.assertFails;
import static io.weft.it.channels.OpenGrid.assertSays;
import static io.weft.it.channels.OpenGrid.echoes;
import static io.weft.it.channels.OpenGrid.ping;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.Listener;
import io.weft.Node;
import io.weft.internal.files.SecretFiles;
import io.weft.it.WeftProcess;
import io.weft.trust.Ticket;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ControlChannelTest extends OnOpenGrid {
  private static final ConnectOptions PATIENT =
      ConnectOptions.DEFAULTS.withWait(Duration.ofMinutes(1));

  private static String control(String use) {
    return "<rule channel='control' use='" + use + "'/>";
  }

  @ParameterizedTest
  @ValueSource(strings = {"shm", "tcp", "tls/tcp", "lz4/tls/tcp"})
  void aPairNeedsNoRendezvousOnceItsControlChannelIsOpen(String assembly) throws Exception {
    Node a = grid.join("a.lyon", control(assembly));
    Node b = grid.join("b.lyon", control(assembly));
    Connection first = ping(a, "b");
    assertEquals(assembly, first.controlAssembly());

    grid.rendezvous.close();

    echoes(first);
    assertEquals("shm", ping(a, "b").assembly());
    assertEquals("tls/tcp", ping(b, "a", "tls/tcp").assembly());
  }

  @Test
  void theRendezvousSeesNoBrokeringOfData() throws Exception {
    Node a = grid.join("a.lyon");
    Node b = grid.join("b.lyon");
    ping(a, "b").close();
    // A message is counted after it was passed on, but before its sender's next one is read.
    a.nodes();
    b.nodes();
    long routed = grid.rendezvous.counters().routedMessages();

    for (int i = 0; i < 20; i++) {
      ping(a, "b").close();
      ping(b, "a", "tcp").close();
    }

    assertTrue(routed > 0);
    assertEquals(routed, grid.rendezvous.counters().routedMessages());
    assertEquals(0, grid.rendezvous.counters().relayedLinks());
  }

  @Test
  void killingTheRendezvousProcessBreaksOnlyWhatItRelays() throws Exception {
    Path ticket =
        SecretFiles.restrict(
            Files.writeString(folder.resolve("r"), grid.authority.rendezvousTicket().encode()));
    WeftProcess server =
        grid.own(
            WeftProcess.start(
                Map.of(), "rendezvous", "--ticket", "" + ticket, "--listen", "127.0.0.1:0"));
    int port = Integer.parseInt(server.awaitErr("127\\.0\\.0\\.1:(\\d+)").group(1));
    InetSocketAddress via = new InetSocketAddress(OpenGrid.LOOPBACK, port);
    Node a = grid.join(grid.variables("a.lyon", via));
    grid.join(grid.variables("b.oslo", via));
    grid.join(grid.variables("c.oslo", via));
    Connection direct = ping(a, "b.oslo", "tls/tcp");
    Connection relayed = ping(a, "b.oslo", "tls/relay");

    server.close();

    assertSays(
        assertThrows(IOException.class, () -> relayed.read(ByteBuffer.allocate(1))), "rendezvous");
    echoes(direct);
    ping(a, "b.oslo", "tls/tcp");
    assertFails(NO_PATH, () -> ping(a, "b.oslo", "tls/relay"), "cannot reach the rendezvous");
    assertFails(NO_PATH, () -> ping(a, "c.oslo"), "the rendezvous at 127.0.0.1:" + port);
  }

  @Test
  void aRelayedControlChannelGoesWithTheRendezvousAndComesBackWithIt() throws Exception {
    Node a = grid.join("a.lyon", control("tls/relay"));
    grid.join("b.lyon", control("tls/relay"));
    Connection first = ping(a, "b");
    assertEquals("tls/relay", first.controlAssembly());
    assertTrue(grid.rendezvous.counters().relayedBytes() > 0);

    grid.rendezvous.close();
    assertFails(NO_PATH, () -> ping(a, "b"), "rendezvous");
    echoes(first);

    grid.restartRendezvous();
    echoes(a.connect("b", Node.PING_SERVICE, PATIENT));
  }

  @Test
  void aRestartedPeerIsReachedAgain() throws Exception {
    Node a = grid.join("a.lyon");
    WeftProcess first = grid.spawn("b.lyon");
    Connection old = ping(a, "b");

    first.close();
    grid.spawn("b.lyon");

    ping(a, "b");
    assertThrows(IOException.class, () -> old.read(ByteBuffer.allocate(1)));
  }

  @Test
  void aNewcomerThatTookAFrozenPeersNameIsReached() throws Exception {
    Node a = grid.join("a.lyon");
    WeftProcess frozen = grid.spawn("b.lyon");
    ping(a, "b");

    frozen.signal("STOP");
    Listener listener = grid.join("b.lyon").listen("new");

    assertCarries(a.connect("b", "new"), listener.accept());
  }

  @Test
  void anAbsentNodeOrServiceFailsAtOnceUnlessTheCallerWaits() throws Exception {
    Node a = grid.join("a.lyon");
    assertFails(NO_SUCH_NODE, () -> a.connect("b", "late"), "b.lyon", "write b.SITE");
    ConnectOptions brief = ConnectOptions.DEFAULTS.withWait(Duration.ofMillis(50));
    assertFails(NO_SUCH_NODE, () -> a.connect("b", "late", brief), "after waiting 0.05 s");
    CompletableFuture<Connection> waiting = a.connectAsync("b", "late", PATIENT);

    Node b = grid.join("b.lyon");
    assertFails(NO_SUCH_SERVICE, () -> a.connect("b", "late"), "nothing listens on late");
    Listener listener = b.listen("late");

    assertCarries(waiting.get(), listener.accept());
  }

  @Test
  void aFailedAsynchronousWriteLeavesNoHoleInTheStream() throws Exception {
    Listener listener = grid.join("b.lyon").listen("slow");
    Connection out = grid.join("a.lyon").connect("b", "slow");
    out.setWriteTimeout(Duration.ofMillis(10));

    CompletableFuture<Integer> first = out.writeAsync(ByteBuffer.allocate(8 << 20));
    CompletableFuture<Integer> second = out.writeAsync(ByteBuffer.allocate(1));

    assertSays(assertThrows(ExecutionException.class, first::get), "timed out");
    assertSays(assertThrows(ExecutionException.class, second::get), "an asynchronous write failed");
    InputStream in = listener.accept().inputStream();
    assertThrows(IOException.class, in::readAllBytes);
  }

  @Test
  void eachEndKnowsTheOthersNameAndChain() throws Exception {
    Map<String, String> alice = grid.variables("alice.lyon");
    Listener listener = grid.join("bob.oslo").listen("42");

    assertEquals("bob.oslo", grid.join(alice).connect("Bob.Oslo.weft", "42").peer());
    Connection accepted = listener.accept();
    assertEquals("alice.lyon", accepted.peer());
    assertEquals(Ticket.load(alice.get("WEFT_TICKET")).credential().chain(), accepted.peerChain());
  }

  @ParameterizedTest
  @ValueSource(strings = {"shm", "tls/tcp"})
  void aNodeCanConnectToItself(String assembly) throws Exception {
    assertEquals(assembly, ping(grid.join("a.lyon"), "a", assembly).assembly());
  }

  @Test
  void aBurstOfFirstConnectionsAllSucceed() throws Exception {
    Node a = grid.join("a.lyon");
    Listener listener = grid.join("b.lyon").listen("burst");

    List<CompletableFuture<Connection>> burst =
        IntStream.range(0, 200).mapToObj(_ -> a.connectAsync("b", "burst")).toList();

    for (CompletableFuture<Connection> connection : burst) {
      connection.get().outputStream().write(7);
    }
    for (int i = 0; i < burst.size(); i++) {
      assertEquals(7, listener.accept().inputStream().read());
    }
  }

  @Test
  void anInterruptEndsAConnectThatWaitsForAFrozenPeer() throws Exception {
    Node a = grid.join("a.lyon");
    WeftProcess peer = grid.spawn("b.lyon");
    ping(a, "b");
    peer.signal("STOP");

    Thread.currentThread().interrupt();
    assertThrows(InterruptedIOException.class, () -> ping(a, "b"));
    assertTrue(Thread.interrupted());
    ConnectOptions hurried = ConnectOptions.DEFAULTS.withTimeout(Duration.ofMillis(300));
    assertFails(
        NO_PATH, () -> a.connect("b", Node.PING_SERVICE, hurried), "shm: b.lyon did not answer");

    peer.signal("CONT");
    assertEquals("shm", ping(a, "b").assembly());
  }
}
