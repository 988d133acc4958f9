package io.weft.cli.agent;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.ConnectFailedException;
import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.Grid;
import io.weft.Listener;
import io.weft.Node;
import io.weft.NodeBuilder;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A connection through an agent keeps the promises of {@link Connection}. */
class AgentConnectionTest extends AgentFixture {
  private Agent agent;
  private Connector connector;
  private Node server;
  private Listener listener;
  private Connection near;
  private Connection far;

  @BeforeEach
  void connect() throws IOException {
    server = owned.own(grid.join("server"));
    listener = server.listen("data");
    NodeBuilder builder = grid.builder(Grid.SITE).name("agent");
    agent = startAgent(builder);
    connector = AgentConnector.greet(folder, builder.config(), false);
    near = connector.connect("server", "data");
    far = listener.accept();
  }

  private static byte[] bytes(int count) {
    byte[] bytes = new byte[count];
    new Random(count).nextBytes(bytes);
    return bytes;
  }

  private static void assertBroken(Connection connection) {
    assertThrows(IOException.class, () -> connection.inputStream().readAllBytes());
  }

  @Test
  void itKnowsItsPeerAndItsStack() {
    assertEquals("agent.local", connector.name());
    assertEquals(agent.node().owner(), connector.owner());
    assertEquals("agent.local", far.peer());
    assertEquals("server.local", near.peer());
    assertEquals(server.owner(), near.peerOwner());
    assertEquals(far.peerTicket(), near.peerTicket());
    assertEquals(far.peerChain(), near.peerChain());
    assertEquals(far.assembly(), near.assembly());
    assertEquals(far.assembly(), near.settled().join().assembly());
  }

  @Test
  void bulkCrossesBothWaysWithAHalfClose() throws Exception {
    byte[] request = bytes(9_000_001);
    Future<?> echo =
        background(
            () -> {
              far.outputStream().write(far.inputStream().readAllBytes());
              far.close();
              return null;
            });
    var _ = near.writeAsync(ByteBuffer.wrap(request));
    near.shutdownOutput();

    assertArrayEquals(request, near.inputStream().readAllBytes());
    echo.get();
    near.close();
    assertTrue(near.delivered().join());
  }

  @Test
  void closingDeliversWhatWasWrittenEvenWithUnreadInput() throws Exception {
    far.write(ByteBuffer.wrap(bytes(10)));
    assertEquals(1, near.read(ByteBuffer.allocate(1)));
    Future<byte[]> received = background(() -> far.inputStream().readAllBytes());
    near.write(ByteBuffer.wrap(bytes(5_000_000)));
    near.close();
    near.assembly(); // The agent answers in order, so it knows of the close after this.
    agent.close();

    assertArrayEquals(bytes(5_000_000), received.get());
  }

  @Test
  void aBreakAtThePeerIsNoCleanEnd() throws IOException {
    far.abort();

    assertBroken(near);
    assertThrows(
        IOException.class,
        () -> {
          while (true) {
            near.write(ByteBuffer.allocate(65536));
          }
        });
    near.close();
    assertFalse(near.delivered().join());
  }

  @Test
  void aLossOfWhichNobodyHasHeardFailsTheClose() throws IOException {
    far.abort();
    assertBroken(near);
    near.write(ByteBuffer.wrap(bytes(100)));

    String message = assertThrows(IOException.class, connector::close).getMessage();
    assertTrue(message.contains("server.local (data)"), message);
  }

  @Test
  void aCommandThatDiesBreaksTheConnection() throws IOException {
    near.write(ByteBuffer.wrap(bytes(100)));
    near.abort(); // This only closes the two sockets, as the end of the process would.

    assertBroken(far);
  }

  @Test
  void anAgentThatStopsBreaksBothEnds() throws IOException {
    near.write(ByteBuffer.wrap(bytes(100)));
    agent.close();

    assertBroken(far);
    assertBroken(near);
    assertThrows(IOException.class, () -> connector.connect("server", "data"));
  }

  @Test
  void aWriteThatTimedOutDeniesThePeerACleanEnd() {
    near.setWriteTimeout(Duration.ofMillis(100));
    assertThrows(SocketTimeoutException.class, () -> near.write(ByteBuffer.allocate(128 << 20)));
    near.close();

    assertBroken(far);
    assertFalse(near.delivered().join());
  }

  @Test
  void aReadTimesOutAndIsEndedByClosing() throws Exception {
    near.setReadTimeout(Duration.ofMillis(20));
    assertThrows(SocketTimeoutException.class, () -> near.read(ByteBuffer.allocate(1)));
    assertEquals(0, near.tryRead(ByteBuffer.allocate(1)));
    near.setReadTimeout(Duration.ZERO);
    far.outputStream().write(7);
    assertEquals(7, near.inputStream().read());

    Future<Integer> read = near.readAsync(ByteBuffer.allocate(1));
    near.close();
    Throwable cause = assertThrows(ExecutionException.class, read::get).getCause();
    assertTrue(cause instanceof ClosedChannelException, cause::toString);
    assertEquals(-1, far.inputStream().read());
  }

  @Test
  void aFailedConnectHasTheNodesOwnReason() {
    ConnectOptions barred = ConnectOptions.DEFAULTS.withAssembly("tls/socks");
    for (List<String> target :
        List.of(List.of("nobody", "data"), List.of("server", "none"), List.of("server", "data"))) {
      ConnectOptions options =
          target.equals(List.of("server", "data")) ? barred : ConnectOptions.DEFAULTS;
      ConnectFailedException direct =
          assertThrows(
              ConnectFailedException.class,
              () -> agent.node().connect(target.get(0), target.get(1), options));
      ConnectFailedException relayed =
          assertThrows(
              ConnectFailedException.class,
              () -> connector.connect(target.get(0), target.get(1), options));

      assertEquals(direct.reason(), relayed.reason());
      // Either end may be the first to decline an assembly.
      assertEquals(
          direct.getMessage().replace("server.local says: ", ""),
          relayed.getMessage().replace("server.local says: ", ""));
      assertEquals(direct.attempts().size(), relayed.attempts().size());
    }
    assertThrows(IllegalArgumentException.class, () -> connector.connect("a b", "data"));
  }

  @Test
  void theCommandsWaitApplies() throws Exception {
    NodeBuilder patient = grid.builder(Grid.SITE).waitFor(Duration.ofMinutes(1));
    Connector waiting = AgentConnector.greet(folder, patient.config(), false);
    Future<Connection> late = background(() -> waiting.connect("late", "data"));
    Listener accepting = owned.own(grid.join("late")).listen("data");

    assertEquals("agent.local", accepting.accept().peer());
    late.get().abort();
  }

  @Test
  void theFirstByteSelectsAHandler() throws IOException {
    agent.handle(
        'v',
        socket -> {
          try (socket) {
            socket.write(AgentSocket.read(socket, 2));
          }
        });

    try (SocketChannel known = AgentSocket.dial(folder, "vhi".getBytes(UTF_8));
        SocketChannel unknown = AgentSocket.dial(folder, new byte[] {'w'})) {
      assertEquals(UTF_8.encode("hi"), AgentSocket.read(known, 2));
      assertEquals(-1, unknown.read(ByteBuffer.allocate(1)));
    }
  }

  @Test
  void aFolderThatOthersCanEnterIsNotTrusted() throws IOException {
    Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxr-xr-x"));

    String message =
        assertThrows(IOException.class, () -> connector.connect("server", "data")).getMessage();
    assertTrue(message.contains("mode 700"), message);
  }
}
