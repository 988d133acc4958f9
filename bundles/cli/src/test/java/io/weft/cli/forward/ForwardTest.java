package io.weft.cli.forward;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.ConnectFailedException;
import io.weft.Connection;
import io.weft.Grid;
import io.weft.Node;
import io.weft.NodeBuilder;
import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.StandardProtocolFamily;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("system")
class ForwardTest extends ForwardFixture {
  /** Returns the client's socket and the program's, or the reverse. */
  private List<Socket> pair(String assembly, boolean callerFirst) throws IOException {
    ServerSocket program = program();
    expose(program);
    Socket client = call(forward(node("near").assembly(assembly), "0"));
    List<Socket> pair = List.of(client, accept(program));
    return callerFirst ? pair : pair.reversed();
  }

  private static Future<?> sendAndEnd(Socket socket, byte[] bytes, long seed) {
    return background(
        () -> {
          Random sizes = new Random(seed);
          for (int at = 0, size; at < bytes.length; at += size) {
            size = Math.min(bytes.length - at, 1 + sizes.nextInt(1 << sizes.nextInt(20)));
            socket.getOutputStream().write(bytes, at, size);
          }
          socket.shutdownOutput();
          return null;
        });
  }

  private static Future<?> flood(Socket socket) {
    return background(
        () -> {
          for (int i = 0; i < 4096; i++) {
            socket.getOutputStream().write(new byte[1 << 20]);
          }
          return null;
        });
  }

  @ParameterizedTest
  @ValueSource(strings = {"shm", "tls/tcp", "tls/relay"})
  void writesOfAnySizeCrossBothWaysAtOnce(String assembly) throws Exception {
    List<Socket> ends = pair(assembly, true);
    byte[] bytes = new byte[6 << 20];
    new Random(1).nextBytes(bytes);
    Future<?> up = sendAndEnd(ends.getFirst(), bytes, 2);
    Future<?> down = sendAndEnd(ends.getLast(), bytes, 3);
    Future<byte[]> arrived = background(ends.getLast().getInputStream()::readAllBytes);
    assertArrayEquals(bytes, ends.getFirst().getInputStream().readAllBytes());
    assertArrayEquals(bytes, arrived.get());
    up.get();
    down.get();
  }

  @ParameterizedTest
  @CsvSource({"shm, true", "shm, false", "tls/tcp, true", "tls/tcp, false"})
  void aReplyCrossesAfterAHalfClose(String assembly, boolean callerAsks) throws Exception {
    List<Socket> ends = pair(assembly, callerAsks);
    Socket asker = ends.getFirst();
    Socket replier = ends.getLast();
    assertCrosses("question", asker, replier);
    asker.shutdownOutput();
    assertEquals(-1, replier.getInputStream().read());
    assertCrosses("answer", replier, asker);
    replier.close();
    assertEquals(-1, asker.getInputStream().read());
  }

  @ParameterizedTest
  @CsvSource({"shm, true", "shm, false", "tls/tcp, true", "tls/tcp, false"})
  void aResetArrivesAsAReset(String assembly, boolean callerResets) throws Exception {
    List<Socket> ends = pair(assembly, callerResets);
    assertCrosses("the first half", ends.getFirst(), ends.getLast());
    ends.getFirst().setSoLinger(true, 0);
    ends.getFirst().close();
    assertReset(ends.getLast());
    assertLogged(callerResets ? nearLog : farLog, "connection to ", "Connection reset");
    assertLogged(callerResets ? farLog : nearLog, "the connection with", "over " + assembly);
  }

  @ParameterizedTest
  @ValueSource(strings = {"shm", "tls/tcp"})
  void anAnswerArrivesAlthoughTheProgramLeftTheRequestUnread(String assembly) throws Exception {
    List<Socket> ends = pair(assembly, true);
    Future<?> upload = flood(ends.getFirst());
    try (Socket program = ends.getLast()) {
      program.getInputStream().skipNBytes(1 << 20);
      program.getOutputStream().write("too large".getBytes(UTF_8));
      program.shutdownOutput();
    }
    assertEquals("too large", new String(ends.getFirst().getInputStream().readNBytes(9), UTF_8));
    assertThrows(ExecutionException.class, upload::get, "the upload must not seem to succeed");
  }

  @Test
  void stalledConnectionsDelayNoOther() throws Exception {
    ServerSocket program = program();
    expose(program);
    SocketAddress local = forward(node("near").assembly("tls/tcp"), "0");
    for (int i = 0; i < 2; i++) {
      var _ = flood(call(local));
      Socket deaf = accept(program);
      deaf.getInputStream().skipNBytes(1 << 20);
      var _ = flood(deaf);
    }
    for (int i = 0; i < 15; i++) {
      Socket client = call(local);
      Socket served = accept(program);
      assertCrosses("ping", client, served);
      assertCrosses("pong", served, client);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"shm", "tls/tcp"})
  void bothSidesLearnThatTheProgramRefused(String assembly) throws Exception {
    Socket closed = closedPort();
    expose(node("web"), closed.getLocalSocketAddress(), SessionLimiter.LIMIT);
    assertCallIsReset(forward(node("near").assembly(assembly), "0"));
    assertLogged(farLog, ":" + closed.getLocalPort() + " for near.local", "Connection refused");
    assertLogged(nearLog, "web.local:80 says", "the exposed program", "Connection refused");
  }

  @Test
  void aClientBeyondTheLimitIsTurnedAwayAndTheOthersGoOn() throws Exception {
    ServerSocket program = program();
    expose(node("web"), program.getLocalSocketAddress(), 1);
    SocketAddress local = forward(node("near"), "0");
    Socket first = call(local);
    Socket served = accept(program);
    // The end of this dial would erase the reason for a refusal that came before it.
    assertCrosses("hello", first, served);

    assertCallIsReset(local);
    assertLogged(nearLog, "web.local:80 says", "limit");
    assertLogged(farLog, "rejected a client");
    assertCrosses("still here", first, served);

    first.setSoLinger(true, 0);
    first.close();
    assertLogged(farLog, "broke");
    assertCrosses("room again", call(local), accept(program));
  }

  @Test
  void itKeepsListeningWhileTheTargetIsAbsent() throws Exception {
    SocketAddress local = forward(node("near"), "0");
    assertCallIsReset(local);
    assertLogged(nearLog, "cannot connect to web.local:80");
    ServerSocket program = program();
    expose(program);
    assertCrosses("hello", call(local), accept(program));
  }

  @Test
  void aWaitHoldsClientsWhileTheTargetRestarts() throws Exception {
    ServerSocket program = program();
    Forwarder forwarder = forward(node("near"), "0", LONG_WAIT);
    SocketAddress local = forwarder.address();
    try (Node _ = expose(program)) {
      assertCrosses("before", call(local), accept(program));
    }
    Socket held = call(local);
    held.getOutputStream().write('x');
    expose(program);
    assertEquals('x', accept(program).getInputStream().read());
  }

  @Test
  void aHeldClientThatResetsIsDroppedAndItsRequestIsNotDelivered() throws Exception {
    ServerSocket program = program();
    Forwarder forwarder = forward(node("near"), "0", LONG_WAIT);
    SocketAddress local = forwarder.address();
    Socket patient = call(local);
    patient.getOutputStream().write('p');
    try (Socket impatient = call(local)) {
      impatient.getOutputStream().write('i');
      awaitClients(forwarder, 2);
      impatient.setSoLinger(true, 0);
    }
    assertLogged(nearLog, "was reset while it waited for web:80");

    expose(program);

    assertEquals('p', accept(program).getInputStream().read());
    assertCrosses("next", call(local), accept(program));
  }

  private static void awaitClients(Forwarder forwarder, int count) throws InterruptedException {
    await(count + " clients", () -> forwarder.status().contains(", " + count + " connection"));
  }

  @Test
  void byDefaultClientsWaitUntilTheTargetHasBeenUpOnce() throws Exception {
    ServerSocket program = program();
    Forwarder forwarder = forward(node("near"), "0", Optional.empty());
    for (int i = 0; i < 3; i++) {
      call(forwarder.address()).getOutputStream().write('q');
    }
    assertLogged(nearLog, "a client waits for web:80 to start", "cannot connect to web.local:80");
    awaitClients(forwarder, 3);

    Forwarding far = forwarding(node("web"), farLog);
    try (Exposer _ = far.expose("80", program.getLocalSocketAddress(), NO_WAIT)) {
      for (int i = 0; i < 3; i++) {
        assertEquals('q', accept(program).getInputStream().read());
      }
    }

    assertCallIsReset(forwarder.address());
  }

  @Test
  void aTargetThatWasUpAtTheStartIsNotWaitedFor() throws Exception {
    Forwarder forwarder = forward(node("near"), "0", Optional.empty());
    try (Node _ = expose(program())) {
      forwarder.preconnect(nearLog::add);
    }
    assertCallIsReset(forwarder.address());
  }

  @Test
  void aClosedForwardFreesItsPortAndResetsOnlyTheClientsThatWait() throws Exception {
    ServerSocket program = program();
    Forwarder forwarder = forward(node("near"), "0", LONG_WAIT);
    Exposer exposer =
        forwarding(node("web"), farLog).expose("80", program.getLocalSocketAddress(), NO_WAIT);
    Socket open = call(forwarder.address());
    Socket served = accept(program);
    exposer.close();
    Socket held = call(forwarder.address());
    awaitClients(forwarder, 2);

    forwarder.close();

    open(forwarder.address(), nearLog::add).close();
    assertReset(held);
    assertCrosses("still open", open, served);
    assertEquals(
        "expose 80 to " + SocketAddresses.text(program.getLocalSocketAddress()) + ", 1 connection",
        exposer.status());
  }

  @Test
  void exposeWaitsForAProgramThatIsStartingButNotForOneThatIsGone(@TempDir Path folder)
      throws Exception {
    SocketAddress address = SocketAddresses.toDial("unix:" + folder.resolve("p"));
    forwarding(node("web"), farLog).expose("80", address, Optional.of(Duration.ofHours(1)));
    SocketAddress local = forward(node("near"), "0");
    call(local).getOutputStream().write('s');
    assertLogged(farLog, "a client waits up to 3600 s for a program to start on unix:");

    try (ServerSocketChannel program = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
      assertEquals('s', Channels.newInputStream(own(program.bind(address).accept())).read());
    }

    assertCallIsReset(local);
    assertLogged(nearLog, "web.local:80 says", "Connection refused");
  }

  @Test
  void exposeDoesNotWaitForAProgramThatEndedBeforeItsFirstClient() throws Exception {
    try (ServerSocket program = program()) {
      forwarding(node("web"), farLog)
          .expose(
              "80",
              SocketAddresses.toDial("" + program.getLocalPort()),
              Optional.of(Duration.ofHours(1)));
    }
    assertCallIsReset(forward(node("near"), "0"));
  }

  @Test
  void theWaitForAProgramThatNeverStartsEnds() throws Exception {
    forwarding(node("web"), farLog)
        .expose("80", closedPort().getLocalSocketAddress(), Optional.of(Duration.ofMillis(300)));
    assertCallIsReset(forward(node("near"), "0"));
    assertLogged(farLog, "a client waits");
    assertLogged(nearLog, "web.local:80 says", "Connection refused");
  }

  @Test
  void aProgramWhoseQueueIsFullIsDialledAgain(@TempDir Path folder) throws Exception {
    ServerSocketChannel program = own(ServerSocketChannel.open(StandardProtocolFamily.UNIX));
    program.bind(SocketAddresses.toListen("unix:" + folder.resolve("p")), 1);
    Exposer exposer =
        forwarding(node("web"), farLog).expose("80", program.getLocalAddress(), NO_WAIT);
    Node near = own(node("near").join());
    for (int i = 0; i < 5; i++) {
      near.connect("web", "80").outputStream().write('u');
    }
    await("all are dialling", () -> exposer.status().endsWith("5 connections"));
    for (int i = 0; i < 5; i++) {
      assertEquals('u', Channels.newInputStream(own(program.accept())).read());
    }
  }

  @Test
  void aHeldClientThatWritesAndClosesIsDelivered() throws Exception {
    ServerSocket program = program();
    Forwarder forwarder = forward(node("near"), "0", LONG_WAIT);
    SocketAddress local = forwarder.address();
    try (Socket client = call(local)) {
      client.getOutputStream().write("job 7".getBytes(UTF_8));
      awaitClients(forwarder, 1);
    }
    expose(program);
    assertEquals("job 7", new String(accept(program).getInputStream().readAllBytes(), UTF_8));
  }

  @Test
  void aClientThatClosedBeforeTheNodeJoinedIsDelivered() throws Exception {
    ServerSocket program = program();
    expose(program);
    LocalListener local = own(open(SocketAddresses.toListen("0"), nearLog::add));
    Socket client = call(local.address());
    client.getOutputStream().write('e');
    client.shutdownOutput();
    forwarding(node("near"), nearLog).forward(local, ServiceTarget.parse("web:80"), NO_WAIT);
    assertArrayEquals(new byte[] {'e'}, accept(program).getInputStream().readAllBytes());
  }

  @Test
  void aTicketAtItsLimitLeavesRoomForAnother() throws Exception {
    ServerSocket program = program();
    expose(node("web"), program.getLocalSocketAddress(), 2);
    NodeBuilder greedy = node("greedy");
    Node first = own(greedy.join());
    for (int i = 0; i < 2; i++) {
      own(first.connect("web", "80"));
      accept(program);
    }
    Node derived =
        own(node("twin").ticket(greedy.deriveTicket("twin", Duration.ofHours(1))).join());
    assertThrows(IOException.class, () -> derived.connect("web", "80").inputStream().read());
    assertLogged(farLog, "rejected a client", "for the ticket");

    Node other = own(grid.builder("oslo").name("other").join());
    other.connect("web." + Grid.SITE, "80").outputStream().write('o');
    assertEquals('o', accept(program).getInputStream().read());
  }

  @Test
  void oneNodeExposesSeveralPrograms() throws Exception {
    ServerSocket web = program();
    ServerSocket shell = program();
    Forwarding far = forwarding(node("web"), farLog);
    Exposer first = far.expose("80", web.getLocalSocketAddress(), NO_WAIT);
    far.expose("22", shell.getLocalSocketAddress(), NO_WAIT);
    Node near = own(node("near").join());

    near.connect("web", "22").outputStream().write('s');
    near.connect("web", "80").outputStream().write('w');

    assertEquals('s', accept(shell).getInputStream().read());
    assertEquals('w', accept(web).getInputStream().read());

    first.close();
    assertThrows(ConnectFailedException.class, () -> near.connect("web", "80"));
    far.expose("80", closedPort().getLocalSocketAddress(), NO_WAIT);
    assertCallIsReset(forward(node("other"), "0"));
    assertLogged(nearLog, "web.local:80 says", "Connection refused");
    near.connect("web", "22").outputStream().write('t');
    assertEquals('t', accept(shell).getInputStream().read());
  }

  @Test
  void anExposedServiceIsAPlainStream() throws Exception {
    ServerSocket program = program();
    expose(program);
    Connection connection = own(node("near").join()).connect("web", "80");
    connection.outputStream().write('a');
    connection.shutdownOutput();
    try (Socket served = accept(program)) {
      assertArrayEquals(new byte[] {'a'}, served.getInputStream().readAllBytes());
      served.getOutputStream().write('b');
    }
    assertArrayEquals(new byte[] {'b'}, connection.inputStream().readAllBytes());
  }

  @Test
  void unixSocketsWorkAtBothEnds(@TempDir Path folder) throws Exception {
    ServerSocketChannel program = own(ServerSocketChannel.open(StandardProtocolFamily.UNIX));
    program.bind(SocketAddresses.toListen("unix:" + folder.resolve("p")));
    expose(node("web"), program.getLocalAddress(), SessionLimiter.LIMIT);
    SocketChannel client =
        own(SocketChannel.open(forward(node("near"), "unix:" + folder.resolve("f"))));
    client.write(ByteBuffer.wrap(new byte[] {'a'}));
    client.shutdownOutput();
    try (SocketChannel served = program.accept()) {
      assertArrayEquals(new byte[] {'a'}, Channels.newInputStream(served).readAllBytes());
      served.write(ByteBuffer.wrap(new byte[] {'b'}));
    }
    assertArrayEquals(new byte[] {'b'}, Channels.newInputStream(client).readAllBytes());
    assertTrue(nearLog.isEmpty(), nearLog::toString);
  }
}
