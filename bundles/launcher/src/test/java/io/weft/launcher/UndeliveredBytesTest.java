package io.weft.launcher;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.Grid;
import io.weft.Listener;
import io.weft.Node;
import io.weft.Weft;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** When {@code Node.close()} and the exit status report a loss, and when they stay quiet. */
@Timeout(120)
@Tag("system")
class UndeliveredBytesTest {
  private static final List<String> STACKS = List.of("shm", "tls/tcp", "mux/resume/tls/tcp");
  private static final int HOOKS = 20;

  @TempDir Path temp;
  private final List<Process> processes = new ArrayList<>();
  private Grid grid;
  private Node host;
  private Listener listener;

  /** The other process. Its argument says what it does. */
  static final class Guest {
    public static void main(String[] args) throws Exception {
      Node node = Weft.builder().name("guest").join();
      switch (args[0]) {
        case "read" -> {
          for (Connection connection : connectByEach(node)) {
            connection.inputStream().skipNBytes(1000);
          }
          System.out.println("read");
          System.in.readAllBytes();
        }
        case "hooks" -> {
          Connection connection = node.connect("host", "s");
          for (int i = 0; i < HOOKS; i++) {
            int millis = 10 * i;
            Runtime.getRuntime().addShutdownHook(new Thread(() -> write(connection, millis)));
          }
        }
        case "first-use-in-hook" -> {
          node.close();
          Runtime.getRuntime().addShutdownHook(new Thread(Guest::joinAndWrite));
        }
        default -> {
          overflow(node);
          System.out.println("written");
          System.in.readAllBytes();
        }
      }
    }

    private static void write(Connection connection, int afterMillis) {
      try {
        Thread.sleep(afterMillis);
        connection.write(ByteBuffer.allocate(1));
      } catch (IOException | InterruptedException e) {
        throw new IllegalStateException(e);
      }
    }

    private static void joinAndWrite() {
      try (Connection connection =
          connect(Weft.builder().name("late").join(), "mux/resume/tls/tcp")) {
        connection.write(ByteBuffer.allocate(100_000));
      } catch (IOException e) {
        throw new IllegalStateException(e);
      }
    }
  }

  /** Ways to lose a byte that the application knows of, or does not mind. */
  enum Excuse {
    ABORTED,
    ASKED_WHETHER_DELIVERED,
    SOCKET_SEMANTICS,
    WRITE_THREW
  }

  @BeforeEach
  void startGrid() throws IOException {
    grid = Weft.localGrid();
    host = grid.join("host");
    listener = host.listen("s");
  }

  @AfterEach
  void stopAll() throws Exception {
    for (Process process : processes) {
      process.destroyForcibly().waitFor();
    }
    grid.close();
  }

  @Test
  void closeNamesAnEarlierLossThatNobodyLookedAt() throws Exception {
    Node writer = grid.join("writer");
    Connection connection = overflow(writer);
    connection.close();
    listener.accept().abort();

    String message = assertThrows(IOException.class, writer::close).getMessage();

    assertEquals(
        "the connection with host.local (s, over deflate/tls/tcp) did not deliver all that was"
            + " written: the peer closed the connection first",
        message);
    assertFalse(connection.delivered().get());
    writer.close();
  }

  @ParameterizedTest
  @EnumSource
  void closeIsQuietAboutALossThatIsNoNews(Excuse excuse) throws Exception {
    Node writer = grid.join("writer");
    Connection connection = overflow(writer);
    listener.accept().abort();
    switch (excuse) {
      case ABORTED -> connection.abort();
      case ASKED_WHETHER_DELIVERED -> {
        connection.close();
        assertFalse(connection.delivered().get());
      }
      case SOCKET_SEMANTICS -> connection.useSocketSemantics();
      case WRITE_THREW ->
          assertThrows(IOException.class, () -> connection.write(ByteBuffer.allocate(32 << 20)));
    }
    writer.close();
    assertFalse(connection.delivered().get());
  }

  @Test
  void aFailedReadDoesNotExcuseALoss() throws Exception {
    Node writer = grid.join("writer");
    Connection connection = overflow(writer);
    listener.accept().abort();
    assertThrows(IOException.class, connection.inputStream()::read);
    connection.close();

    String message = assertThrows(IOException.class, writer::close).getMessage();

    assertTrue(message.endsWith("the peer closed the connection first"), message);
  }

  @Test
  void aPeerThatReadEverythingAndLeftHasLostNothing() throws Exception {
    Node writer = grid.join("writer");
    List<Connection> connections = connectByEach(writer);
    for (Connection connection : connections) {
      connection.write(ByteBuffer.allocate(1000));
      listener.accept().inputStream().skipNBytes(1000);
    }
    host.close();
    writer.close();
    for (Connection connection : connections) {
      assertTrue(connection.delivered().get(), connection::toString);
    }
  }

  @Test
  void aPeerThatReadEverythingAndDiedHasLostNothing() throws Exception {
    Process guest = start("read");
    List<Connection> connections = new ArrayList<>();
    for (String stack : STACKS) {
      connections.add(listener.accept());
      assertEquals(stack, connections.getLast().assembly());
      connections.getLast().write(ByteBuffer.allocate(1000));
    }
    assertEquals("read", guest.inputReader(UTF_8).readLine());
    guest.destroyForcibly().waitFor();
    host.close();
  }

  @Test
  void aLossAtExitIsPrintedAndMakesTheStatusOne() throws Exception {
    Process guest = start("overflow");
    assertEquals("written", guest.inputReader(UTF_8).readLine());
    listener.accept().abort();
    guest.getOutputStream().close();
    assertExit(guest, 1, "the peer closed the connection first");
  }

  @Test
  void aSignalDoesNotWaitForAStalledReader() throws Exception {
    Process guest = start("overflow");
    assertEquals("written", guest.inputReader(UTF_8).readLine());
    guest.toHandle().destroy();
    assertExit(guest, 128 + 15, "a signal ended the process");
  }

  /** With so many, some start before Weft's hook and some after it. */
  @Test
  void everyShutdownHookCanWrite() throws Exception {
    assertEquals(0, start("hooks").waitFor());
    Connection connection = listener.accept();
    connection.inputStream().skipNBytes(HOOKS);
    assertThrows(IOException.class, connection.inputStream()::read);
  }

  @Test
  void aHookThatJoinsAndClosesDeliversToo() throws Exception {
    assertEquals(0, start("first-use-in-hook").waitFor());
    assertEquals(100_000, listener.accept().inputStream().readAllBytes().length);
  }

  /** Writes more than the peer's node reads ahead. Compressed, it all fits into the kernel. */
  private static Connection overflow(Node writer) throws IOException {
    Connection connection = connect(writer, "deflate/tls/tcp");
    connection.write(ByteBuffer.allocate(36 << 20));
    return connection;
  }

  private static List<Connection> connectByEach(Node node) throws IOException {
    List<Connection> connections = new ArrayList<>();
    for (String stack : STACKS) {
      connections.add(connect(node, stack));
    }
    return connections;
  }

  private static Connection connect(Node node, String stack) throws IOException {
    return node.connect("host", "s", ConnectOptions.DEFAULTS.withAssembly(stack));
  }

  private static void assertExit(Process guest, int status, String cause) throws Exception {
    String errors = new String(guest.getErrorStream().readAllBytes(), UTF_8);
    assertEquals(status, guest.waitFor(), errors);
    assertTrue(errors.contains("weft: the connection with host.local (s, "), errors);
    assertTrue(errors.contains(cause), errors);
  }

  private Process start(String role) throws IOException {
    ProcessBuilder builder = Jvms.command(temp, List.of(), Guest.class, List.of(role));
    builder.environment().put("WEFT_TICKET", grid.ticket(Grid.SITE));
    processes.add(builder.start());
    return processes.getLast();
  }
}
