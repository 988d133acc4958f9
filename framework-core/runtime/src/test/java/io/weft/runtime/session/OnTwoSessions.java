package io.weft.runtime.session;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.weft.Access;
import io.weft.ConnectOptions;
import io.weft.Connection;
import io.weft.NodeBuilder;
import io.weft.NodeConfig;
import io.weft.NodeName;
import io.weft.authority.Authority;
import io.weft.runtime.concurrent.Futures;
import io.weft.runtime.connection.ServiceListener;
import io.weft.runtime.local.ComponentProvider;
import io.weft.runtime.local.ComponentRegistry;
import io.weft.runtime.local.LocalNode;
import io.weft.runtime.negotiate.ConnectionAudit;
import io.weft.runtime.peer.ControlConnector;
import io.weft.runtime.peer.NatDetector;
import io.weft.runtime.peer.NetworkPosition;
import io.weft.runtime.peer.PeerChannel;
import io.weft.runtime.peer.PeerCredentials;
import io.weft.runtime.peer.PeerLocation;
import io.weft.runtime.peer.PeerProcess;
import io.weft.runtime.signal.SessionKeys;
import io.weft.runtime.signal.SetupException;
import io.weft.site.SiteFiles;
import io.weft.spi.Deadline;
import io.weft.spi.Descriptor;
import io.weft.spi.Trait;
import io.weft.trust.Keyring;
import io.weft.trust.Ticket;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/**
 * Joins the sessions of two nodes by an in-memory control channel, with scripted components and a
 * fake clock. There is no rendezvous, socket or OSGi framework.
 */
@Timeout(20)
abstract class OnTwoSessions {
  static final String SERVICE = "echo";

  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
  private static final Ticket TICKET = issueTicket();

  final FakeClock clock = new FakeClock();
  final ScriptedComponent first = driver("first", Trait.ENCRYPTS);
  final ScriptedComponent second = driver("second", Trait.ENCRYPTS);
  final ScriptedComponent detour = driver("detour", Trait.NEEDS_ENCRYPTION);
  final ScriptedComponent mover =
      new ScriptedComponent(Descriptor.Kind.COMPOSITE, "mover", Trait.MOVES, Trait.ENCRYPTS);

  @TempDir Path folder;
  NodeParts caller;
  NodeParts server;
  PeerSession toServer;
  PeerSession toCaller;
  MemoryChannel fromCaller;
  MemoryChannel fromServer;
  ServiceListener listener;

  private static ScriptedComponent driver(String name, Trait trait) {
    return new ScriptedComponent(Descriptor.Kind.DRIVER, name, trait);
  }

  private static Ticket issueTicket() {
    try {
      return Authority.create(List.of(new InetSocketAddress(LOOPBACK, 1)))
          .invite("lyon", "*", Duration.ofDays(1), List.of());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Starts two nodes with a NAT between them, whose rules both list {@code stacks}. */
  void start(String stacks) throws Exception {
    start(stacks, stacks, behindNat());
  }

  void start(String callersStacks, String serversStacks, PeerLocation location) throws Exception {
    caller = node("caller", callersStacks);
    server = node("server", serversStacks);
    toServer = session(caller, server.local(), location);
    toCaller = session(server, caller.local(), location);
    SessionKeys keys = SessionKeys.forSelf();
    fromCaller = new MemoryChannel(keys, signal -> toCaller.receive(fromServer, signal));
    fromServer = new MemoryChannel(keys, signal -> toServer.receive(fromCaller, signal));
    toServer.control.attach(fromCaller);
    toCaller.control.attach(fromServer);
    listener = new ServiceListener(SERVICE, new Access.Everyone(), () -> true, server.services());
    server.services().add(SERVICE, listener);
  }

  static PeerLocation behindNat() {
    NetworkPosition here = new NetworkPosition(LOOPBACK, true, false);
    NetworkPosition there = new NetworkPosition(LOOPBACK, true, true);
    return new PeerLocation(false, true, LOOPBACK, LOOPBACK, new NatDetector(false, here, there));
  }

  private NodeParts node(String name, String stacks) throws IOException {
    ComponentRegistry registry =
        new Registry(
            Stream.of(first, second, detour, mover)
                .map(one -> new ComponentProvider(one, "test"))
                .toList());
    Path file =
        Files.writeString(
            folder.resolve(name + ".xml"), "<site><rule use='%s'/></site>".formatted(stacks));
    SiteFiles files =
        new SiteFiles(
            folder.resolve("no-policy"), Optional.empty(), Optional.of(file), registry, Map.of());
    NodeConfig config = new NodeBuilder(Map.of()).interfaces("lo").config();
    LocalNode real =
        LocalNode.configure(
            config, registry, new Keyring(TICKET), new NodeName(name, "lyon"), files);
    LocalNode local =
        new LocalNode(
            real.name(),
            real.incarnation(),
            real.keyring(),
            real.rules(),
            Optional.empty(),
            false,
            Duration.ZERO,
            real.interfaces(),
            registry,
            clock);
    return NodeParts.create(local, ConnectionAudit.of(config, local.name()));
  }

  private static PeerSession session(NodeParts node, LocalNode other, PeerLocation location) {
    LocalNode local = node.local();
    PeerCredentials credentials =
        new PeerCredentials(local, other.name(), local.trust(), TICKET.credential(), List.of());
    PeerProcess peer =
        new PeerProcess(local, other.name(), other.incarnation(), credentials, List.of(), location);
    return new PeerSession(node, new NoRendezvous(peer), peer);
  }

  Connection connect() throws IOException {
    return connect(SERVICE);
  }

  Connection connect(String service) throws IOException {
    return toServer.connect(
        service, Optional.empty(), ConnectOptions.DEFAULTS, Deadline.after(Duration.ofSeconds(15)));
  }

  CompletableFuture<Connection> connectAsync() {
    return Futures.call("test-connect", this::connect, Connection::abort);
  }

  /** Accepts the connection, and checks its stack at both ends and that it carries bytes. */
  void assertCarries(String stack, Connection connection) throws IOException {
    Connection accepted = listener.accept();
    connection.outputStream().write(42);
    assertEquals(42, accepted.inputStream().read());
    assertEquals(stack, connection.assembly());
    assertEquals(stack, accepted.assembly());
  }

  @AfterEach
  void stop() {
    for (NodeParts node : List.of(caller, server)) {
      node.stacks().abortEach(_ -> Optional.of(SetupException.nodeClosed()));
      node.hosts().close();
    }
    fromCaller.close("the test has ended");
    fromServer.close("the test has ended");
  }

  private record Registry(List<ComponentProvider> providers) implements ComponentRegistry {
    @Override
    public Optional<ComponentProvider> provider(String name) {
      return providers.stream().filter(one -> one.name().equals(name)).findFirst();
    }

    @Override
    public List<String> names() {
      return providers.stream().map(ComponentProvider::name).toList();
    }

    @Override
    public boolean needsOneNamespace(String name) {
      return false;
    }

    @Override
    public List<String> problems() {
      return List.of();
    }
  }

  /** Opens no new channel, so the session keeps the one that the test has attached. */
  private record NoRendezvous(PeerProcess peer) implements ControlConnector {
    @Override
    public PeerProcess connect(NodeName name, PeerChannel unwanted, Deadline deadline) {
      return peer;
    }

    @Override
    public void checkBootstrap() {}

    @Override
    public void awaitBootstrap(Deadline deadline) {}

    @Override
    public void forget(PeerProcess peer) {}
  }
}
