package io.weft.cli.forward;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.Grid;
import io.weft.Node;
import io.weft.NodeBuilder;
import io.weft.Weft;
import io.weft.internal.lifecycle.Resources;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketException;
import java.time.Duration;
import java.util.Deque;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;

/** A grid in this process, and plain sockets that stand for the programs at both ends. */
abstract class ForwardFixture {
  private static final int TIMEOUT_MILLIS = 40_000;

  static final Optional<Duration> NO_WAIT = Optional.of(Duration.ZERO);
  static final Optional<Duration> LONG_WAIT = Optional.of(Duration.ofSeconds(40));

  static Grid grid;

  /** What the forwarding side and the exposing side have reported. */
  final BlockingQueue<String> nearLog = new LinkedBlockingQueue<>();

  final BlockingQueue<String> farLog = new LinkedBlockingQueue<>();
  private final Deque<AutoCloseable> owned = new ConcurrentLinkedDeque<>();

  @BeforeAll
  static void startGrid() throws IOException {
    grid = Weft.localGrid();
    grid.join("keeps-the-framework-running");
  }

  @AfterAll
  static void stopGrid() throws IOException {
    grid.close();
  }

  @AfterEach
  void closeAll() {
    owned.forEach(Resources::closeQuietly);
  }

  <T extends AutoCloseable> T own(T resource) {
    owned.push(resource);
    return resource;
  }

  static NodeBuilder node(String name) {
    return grid.builder(Grid.SITE).name(name);
  }

  static <T> Future<T> background(Callable<T> work) {
    FutureTask<T> task = new FutureTask<>(work);
    Thread.ofPlatform().daemon().start(task);
    return task;
  }

  static LocalListener open(SocketAddress address, Consumer<String> log) throws IOException {
    return LocalListener.open(address, new LocalUserCheck(address, false, Optional.empty(), log));
  }

  ServerSocket program() throws IOException {
    ServerSocket server = own(new ServerSocket(0, 200, InetAddress.getLoopbackAddress()));
    server.setSoTimeout(TIMEOUT_MILLIS);
    return server;
  }

  /** Offers a program as the service 80. Clients do not wait for it. */
  Node expose(NodeBuilder builder, SocketAddress program, int limit) throws IOException {
    Node node = own(builder.join());
    ownWithoutDelivery(new Forwarding(node, farLog::add, limit)).expose("80", program, NO_WAIT);
    return node;
  }

  Forwarding forwarding(NodeBuilder builder, BlockingQueue<String> log) throws IOException {
    return ownWithoutDelivery(new Forwarding(own(builder.join()), log::add));
  }

  private Forwarding ownWithoutDelivery(Forwarding forwarding) {
    own(own(forwarding).bridges());
    return forwarding;
  }

  /** Returns a socket that is bound and does not listen, so that nothing else can take its port. */
  Socket closedPort() throws IOException {
    Socket closed = own(new Socket());
    closed.setReuseAddress(true);
    closed.bind(SocketAddresses.toListen("0"));
    return closed;
  }

  static void await(String what, BooleanSupplier condition) throws InterruptedException {
    Deadline deadline = Deadline.after(Duration.ofMillis(TIMEOUT_MILLIS));
    while (!condition.getAsBoolean()) {
      assertFalse(deadline.expired(), what);
      Thread.sleep(5);
    }
  }

  /** Offers a program as {@code web:80}. */
  Node expose(ServerSocket program) throws IOException {
    return expose(node("web"), program.getLocalSocketAddress(), SessionLimiter.LIMIT);
  }

  /** Forwards a local address to {@code web:80}, and returns its address. */
  SocketAddress forward(NodeBuilder builder, String listen) throws IOException {
    return forward(builder, listen, NO_WAIT).address();
  }

  Forwarder forward(NodeBuilder builder, String listen, Optional<Duration> wait)
      throws IOException {
    LocalListener local = own(open(SocketAddresses.toListen(listen), nearLog::add));
    return forwarding(builder, nearLog).forward(local, ServiceTarget.parse("web:80"), wait);
  }

  Socket call(SocketAddress local) throws IOException {
    InetSocketAddress tcp = (InetSocketAddress) local;
    return withTimeout(new Socket(tcp.getAddress(), tcp.getPort()));
  }

  Socket accept(ServerSocket program) throws IOException {
    return withTimeout(program.accept());
  }

  private Socket withTimeout(Socket socket) throws IOException {
    own(socket).setSoTimeout(TIMEOUT_MILLIS);
    return socket;
  }

  static void assertCrosses(String text, Socket from, Socket to) throws IOException {
    from.getOutputStream().write(text.getBytes(UTF_8));
    assertEquals(text, new String(to.getInputStream().readNBytes(text.length()), UTF_8));
  }

  /** The reset may come so soon that the call to connect meets it. */
  void assertCallIsReset(SocketAddress local) {
    assertThrows(SocketException.class, () -> call(local).getInputStream().read());
  }

  static void assertReset(Socket socket) {
    assertThrows(SocketException.class, () -> socket.getInputStream().readAllBytes());
  }

  static void assertLogged(BlockingQueue<String> log, String... parts) throws InterruptedException {
    String line = log.poll(TIMEOUT_MILLIS, TimeUnit.MILLISECONDS);
    assertNotNull(line, "nothing was logged");
    for (String part : parts) {
      assertTrue(line.contains(part), "no \"" + part + "\" in: " + line);
    }
  }
}
