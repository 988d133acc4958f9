package io.weft.it.channels;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.ConnectFailedException;
import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.Node;
import io.weft.NodeBuilder;
import io.weft.NodeConfig;
import io.weft.NodeName;
import io.weft.authority.Authority;
import io.weft.internal.lifecycle.Resources;
import io.weft.it.WeftProcess;
import io.weft.rendezvous.Rendezvous;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ThreadLocalRandom;
import org.junit.jupiter.api.function.Executable;

/** A loopback grid whose authority and rendezvous a test can reach into. */
final class OpenGrid implements AutoCloseable {
  static final InetAddress LOOPBACK = InetAddress.ofLiteral("127.0.0.1");

  final Authority authority = Authority.create(List.of(new InetSocketAddress(LOOPBACK, 1)));
  Rendezvous rendezvous;

  private final Path folder;
  private final InetSocketAddress address;
  private final List<AutoCloseable> open = new CopyOnWriteArrayList<>();

  OpenGrid(Path folder) throws IOException {
    this.folder = folder;
    address = new InetSocketAddress(LOOPBACK, ReservedPorts.next());
    rendezvous = Rendezvous.start(authority.rendezvousTicket(), address);
  }

  Path plugins() {
    return folder.resolve("plugins");
  }

  void restartRendezvous() throws IOException {
    rendezvous.close();
    rendezvous = Rendezvous.start(authority.rendezvousTicket(), address);
  }

  /** Returns the variables of a node called {@code NAME.SITE}, whose ticket has only that name. */
  Map<String, String> variables(String name, InetSocketAddress via, String... siteFile)
      throws IOException {
    NodeName node = NodeName.parse(name);
    Map<String, String> variables = new HashMap<>();
    variables.put(
        "WEFT_TICKET",
        authority
            .invite(node.site(), node.name(), "tests", Duration.ofDays(99), List.of(via))
            .encode());
    variables.put("WEFT_INTERFACES", "lo");
    variables.put(NodeConfig.PLAIN_ON_HOST, "on");
    variables.put("WEFT_PLUGINS", plugins().toString());
    if (siteFile.length > 0) {
      Path file = Files.createTempFile(folder, "site", ".xml");
      Files.writeString(file, "<site>" + String.join("\n", siteFile) + "</site>");
      variables.put("WEFT_SITE_FILE", file.toString());
    }
    return variables;
  }

  Map<String, String> variables(String name, String... siteFile) throws IOException {
    return variables(name, address, siteFile);
  }

  Node join(String name, String... siteFile) throws IOException {
    return join(variables(name, siteFile));
  }

  Node join(Map<String, String> variables) throws IOException {
    return own(new NodeBuilder(variables).join());
  }

  /** Starts {@code weft node} as a process of its own. */
  WeftProcess spawn(String name, String... siteFile) throws Exception {
    return own(WeftProcess.start(variables(name, siteFile), "node")).awaitReady();
  }

  <T extends AutoCloseable> T own(T resource) {
    open.add(resource);
    return resource;
  }

  static Connection ping(Node from, String to) throws IOException {
    return echoes(from.connect(to, Node.PING_SERVICE));
  }

  static Connection ping(Node from, String to, String assembly) throws IOException {
    return echoes(
        from.connect(to, Node.PING_SERVICE, ConnectOptions.DEFAULTS.withAssembly(assembly)));
  }

  /**
   * Pings by the rules, and checks that both channels are on that stack. Another node has loaded it
   * at both ends by then, so that a busy machine does not make it lose its race.
   */
  Connection pingOver(String assembly, Node from, String to) throws IOException {
    ping(join("scout.lyon"), to, assembly);
    Connection connection = ping(from, to);
    connection.settled().join();
    assertEquals(assembly, connection.assembly());
    assertEquals(assembly, connection.controlAssembly());
    return connection;
  }

  /** Checks that the other end sends bytes back. */
  static Connection echoes(Connection connection) throws IOException {
    assertCarries(connection, connection);
    return connection;
  }

  static void assertCarries(Connection from, Connection to) throws IOException {
    byte[] bytes = new byte[1000];
    ThreadLocalRandom.current().nextBytes(bytes);
    from.write(ByteBuffer.wrap(bytes));
    assertArrayEquals(bytes, to.inputStream().readNBytes(bytes.length));
  }

  static <T extends Throwable> T assertSays(T failure, String... phrases) {
    for (String phrase : phrases) {
      assertTrue(failure.getMessage().contains(phrase), () -> phrase + " is not in: " + failure);
    }
    return failure;
  }

  static ConnectFailedException assertFails(
      ConnectFailedException.Reason reason, Executable connect, String... phrases) {
    ConnectFailedException failure = assertThrows(ConnectFailedException.class, connect);
    assertEquals(reason, failure.reason(), failure::getMessage);
    return assertSays(failure, phrases);
  }

  @Override
  public void close() {
    open.reversed().forEach(Resources::closeQuietly);
    rendezvous.close();
  }
}
