package io.weft.sockets;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.Access;
import io.weft.ConnectFailedException;
import io.weft.Listener;
import io.weft.Node;
import io.weft.testkit.OwnersGrid;
import java.io.IOException;
import java.io.InvalidClassException;
import java.io.ObjectInputFilter;
import java.io.Serializable;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.rmi.AccessException;
import java.rmi.Naming;
import java.rmi.Remote;
import java.rmi.ServerException;
import java.rmi.registry.LocateRegistry;
import java.rmi.registry.Registry;
import java.rmi.server.RMISocketFactory;
import java.rmi.server.RemoteServer;
import java.rmi.server.ServerNotActiveException;
import java.rmi.server.UnicastRemoteObject;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import javax.management.BadAttributeValueExpException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(120)
class WeftRmiTest {
  public interface Echo extends Remote {
    String caller() throws IOException, ServerNotActiveException;

    default Object reflect(Object value) throws IOException {
      return value;
    }
  }

  private record Nested(Object inner) implements Serializable {}

  private static final class EchoServer implements Echo {
    @Override
    public String caller() throws IOException, ServerNotActiveException {
      return InetAddress.getAllByName(RemoteServer.getClientHost())[0].getHostName();
    }
  }

  private static final Echo ECHO = new EchoServer();

  private static OwnersGrid grid;
  private static Node other;
  private static Registry registry;
  private static Echo stub;

  @BeforeAll
  static void install() throws IOException {
    grid = new OwnersGrid();
    other = grid.join("alice", "other.local");
    WeftRmi.install(grid.join("alice", "own.local"));
    registry = LocateRegistry.createRegistry(Registry.REGISTRY_PORT);
    stub = (Echo) UnicastRemoteObject.exportObject(ECHO, 0);
  }

  @AfterAll
  static void leave() throws IOException {
    UnicastRemoteObject.unexportObject(ECHO, true);
    UnicastRemoteObject.unexportObject(registry, true);
    grid.close();
  }

  @Test
  void aProgramFindsItsOwnRegistryUnderEachOfItsNames() throws Exception {
    for (String host : List.of("localhost", "127.0.0.1", "own.local.weft")) {
      Naming.bind("//" + host + "/echo", stub);
      assertEquals(stub, Naming.lookup("//" + host + "/echo"));
      Naming.unbind("//" + host + "/echo");
    }
    assertTrue(stub.toString().contains("own.local.weft:"), stub::toString);
  }

  @Test
  void anotherNodeReadsTheRegistryAndCannotChangeIt() throws Exception {
    registry.rebind("kept", stub);
    Registry far =
        LocateRegistry.getRegistry(
            "own.local.weft", Registry.REGISTRY_PORT, new WeftSocketFactory(other)::createSocket);
    var refusal = assertThrows(ServerException.class, () -> far.unbind("kept"));
    assertInstanceOf(AccessException.class, refusal.getCause());
    assertEquals(stub, far.lookup("kept"));
  }

  @Test
  void gadgetClassesAndDeepNestingAreRejectedAndOrdinaryValuesPass() throws Exception {
    Object ordinary = Map.of("when", Instant.EPOCH, "who", List.of(stub, new Nested(7)));
    assertEquals(ordinary, stub.reflect(ordinary));

    Object deep = 0;
    for (int i = 0; i < 1001; i++) {
      deep = new Object[] {deep};
    }
    for (Object value : List.of(new BadAttributeValueExpException("x"), deep)) {
      var refusal = assertThrows(ServerException.class, () -> stub.reflect(value));
      assertInstanceOf(InvalidClassException.class, refusal.getCause().getCause());
    }
  }

  @Test
  void anObjectWithAFilterOfItsOwnKeepsIt() throws Exception {
    Echo echo = new EchoServer();
    ObjectInputFilter own = ObjectInputFilter.Config.createFilter("!java.time.*");
    var far = (Echo) UnicastRemoteObject.exportObject(echo, 0, own);

    assertThrows(ServerException.class, () -> far.reflect(Instant.EPOCH));
    UnicastRemoteObject.unexportObject(echo, true);
  }

  @Test
  void aNodeThatRmiHasCalledMayCallBackAndNoOtherMay() throws Exception {
    Node called = grid.join("bob", "called.oslo");
    Node third = grid.join("carol", "third.oslo");
    Node own = grid.join("alice", "viewer.local");
    RMISocketFactory sockets = new GridRmiSocketFactory(own);
    try (Listener _ = called.listen("7000", new Access.Everyone());
        ServerSocket _ = sockets.createServerSocket(7001);
        ServerSocket _ = new WeftServerSocketFactory(own).createServerSocket(7002)) {
      new WeftSocketFactory(own).createSocket("called.oslo.weft", 7000).close();
      assertRefused(called, "7001");

      sockets.createSocket("called.oslo.weft", 7000).close();

      called.connect("viewer.local", "7001").close();
      assertRefused(third, "7001");
      assertRefused(called, "7002");
    }
  }

  private static void assertRefused(Node caller, String service) {
    var refusal =
        assertThrows(ConnectFailedException.class, () -> caller.connect("viewer.local", service));
    assertTrue(refusal.getMessage().contains("--allow " + caller.name()), refusal::getMessage);
  }

  @Test
  void aServerSocketOnLoopbackIsNotServedToTheGrid() throws IOException {
    InetAddress loopback = InetAddress.getLoopbackAddress();
    try (ServerSocket server =
            new WeftServerSocketFactory(other).createServerSocket(0, 1, loopback);
        Socket out = new Socket(loopback, server.getLocalPort());
        Socket in = server.accept()) {
      SocketContract.cross(out, in);
      String service = Integer.toString(server.getLocalPort());
      var refusal =
          assertThrows(ConnectFailedException.class, () -> other.connect(other.name(), service));
      assertEquals(ConnectFailedException.Reason.NO_SUCH_SERVICE, refusal.reason());
    }
  }

  @Test
  void anObjectCanTellWhichNodeCalls() throws Exception {
    Echo echo = new EchoServer();
    var far =
        (Echo)
            UnicastRemoteObject.exportObject(
                echo, 0, new WeftSocketFactory(other)::createSocket, null);
    assertEquals("other.local.weft", far.caller());
    UnicastRemoteObject.unexportObject(echo, true);
  }

  @Test
  void aLocalPortIsReachedByTcpUnlessThisProgramListensOnIt() throws IOException {
    RMISocketFactory sockets = new GridRmiSocketFactory(other);
    try (ServerSocket plain = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      int port = plain.getLocalPort();
      try (ServerSocket _ = sockets.createServerSocket(port);
          var own = (WeftSocket) sockets.createSocket("localhost", port)) {
        assertEquals("other.local", own.connection().orElseThrow().peer());
      }
      try (Socket out = sockets.createSocket("localhost", port);
          Socket in = plain.accept()) {
        SocketContract.cross(out, in);
      }
    }
  }
}
