package io.weft.cli.status;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.Listener;
import io.weft.Node;
import io.weft.NodeBuilder;
import io.weft.NodeName;
import io.weft.authority.Authority;
import io.weft.internal.lifecycle.Resources;
import io.weft.rendezvous.Rendezvous;
import io.weft.spi.Deadline;
import io.weft.support.link.SocketLink;
import io.weft.trust.HostPortParser;
import io.weft.trust.Ticket;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Two linked servers on loopback, and three nodes, of which two have a relayed connection. */
final class WatchedGrid implements AutoCloseable {
  static final String MARKUP =
      "<img src=x onerror=\"document.title='run'\"></td><b id=injected>&amp;";
  static final String TOKEN = "0123456789abcdef";

  record Answer(int status, String head, String body) {}

  final Rendezvous hub;
  final Rendezvous gateway;
  final Node solver;
  final Node store;
  final Node laptop;
  final Connection relayed;

  private final Authority authority =
      Authority.create(List.of(HostPortParser.parse("127.0.0.1:1")));
  private final Deque<AutoCloseable> owned = new ArrayDeque<>();

  WatchedGrid() throws Exception {
    hub = server();
    gateway = server();
    link(gateway, hub);
    solver = own(node("solver.lyon", gateway).join());
    store = own(node("store.lyon", gateway).join());
    laptop = own(node("laptop.home", hub).join());
    await(() -> hub.reach().nodes() == 3 && gateway.reach().nodes() == 3);
    connect(solver, store, "files", "tls/tcp");
    relayed = connect(laptop, solver, MARKUP, "tls/relay");
  }

  Rendezvous server() throws IOException {
    return own(
        Rendezvous.startQuietly(
            authority.rendezvousTicket(), HostPortParser.parseListen("127.0.0.1:0")));
  }

  static void link(Rendezvous from, Rendezvous to) {
    from.peerWith(to.address(), (address, _) -> new SocketLink(SocketChannel.open(address)));
  }

  NodeBuilder node(String name, Rendezvous at) throws IOException {
    NodeName node = NodeName.parse(name);
    Ticket ticket =
        authority.invite(
            node.site(), node.name(), "tests", Duration.ofDays(99), List.of(at.address()));
    return new NodeBuilder(Map.of()).ticket(ticket.encode()).interfaces("lo");
  }

  /** Returns a connection that has carried a byte. */
  Connection connect(Node from, Node to, String service, String assembly) throws IOException {
    try (Listener listener = to.listen(service)) {
      Connection out =
          from.connect(to.name(), service, ConnectOptions.DEFAULTS.withAssembly(assembly));
      out.outputStream().write(7);
      assertEquals(7, listener.accept().inputStream().read());
      return out;
    }
  }

  StatusServer serve(StatusSource subject, Map<String, String> environment) throws IOException {
    HttpAccess access = HttpAccess.of("0", null, environment);
    return own(
        StatusServer.start(
            access, access.users(false, Optional.empty(), System.err::println), subject));
  }

  /** Sends a request as it is written, since the JDK's clients will not set every header. */
  static Answer ask(StatusServer server, String request, String... headers) throws IOException {
    try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), server.uri().getPort())) {
      String lines = Stream.of(headers).map(line -> line + "\r\n").collect(Collectors.joining());
      socket.getOutputStream().write((request + " HTTP/1.0\r\n" + lines + "\r\n").getBytes(UTF_8));
      String[] parts =
          new String(socket.getInputStream().readAllBytes(), UTF_8).split("\r\n\r\n", 2);
      return new Answer(Integer.parseInt(parts[0].substring(9, 12)), parts[0], parts[1]);
    }
  }

  /** Returns the first body that has all the phrases, in which ' stands for a quote. */
  static String awaitBody(StatusServer server, String path, String... phrases) throws Exception {
    for (Deadline deadline = soon(); ; Thread.sleep(100)) {
      String body = ask(server, "GET " + path).body();
      List<String> missing =
          Stream.of(phrases).filter(phrase -> !body.contains(phrase.replace('\'', '"'))).toList();
      if (missing.isEmpty()) {
        return body;
      }
      assertFalse(deadline.expired(), () -> missing + " is not in " + body);
    }
  }

  static void await(Callable<Boolean> condition) throws Exception {
    for (Deadline deadline = soon(); !condition.call(); Thread.sleep(20)) {
      assertFalse(deadline.expired(), "the condition never held");
    }
  }

  static Deadline soon() {
    return Deadline.after(Duration.ofSeconds(90));
  }

  <T extends AutoCloseable> T own(T resource) {
    owned.push(resource);
    return resource;
  }

  @Override
  public void close() {
    owned.forEach(Resources::closeQuietly);
  }
}
