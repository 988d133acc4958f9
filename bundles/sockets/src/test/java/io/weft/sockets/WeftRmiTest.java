package io.weft.sockets;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.Grid;
import io.weft.Node;
import io.weft.Weft;
import java.io.IOException;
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
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(120)
class WeftRmiTest {
  public interface Mirror extends Remote {
    String caller() throws IOException, ServerNotActiveException;
  }

  private static final class Glass implements Mirror {
    @Override
    public String caller() throws IOException, ServerNotActiveException {
      return InetAddress.getAllByName(RemoteServer.getClientHost())[0].getHostName();
    }
  }

  private static final Mirror MIRROR = new Glass();

  private static Grid grid;
  private static Node other;
  private static Registry registry;
  private static Mirror stub;

  @BeforeAll
  static void install() throws IOException {
    grid = Weft.localGrid();
    other = grid.join("other");
    WeftRmi.install(grid.join("own"));
    registry = LocateRegistry.createRegistry(Registry.REGISTRY_PORT);
    stub = (Mirror) UnicastRemoteObject.exportObject(MIRROR, 0);
  }

  @AfterAll
  static void leave() throws IOException {
    UnicastRemoteObject.unexportObject(MIRROR, true);
    UnicastRemoteObject.unexportObject(registry, true);
    grid.close();
  }

  @Test
  void aProgramFindsItsOwnRegistryUnderEachOfItsNames() throws Exception {
    for (String host : List.of("localhost", "127.0.0.1", "own.local.weft")) {
      Naming.bind("//" + host + "/mirror", stub);
      assertEquals(stub, Naming.lookup("//" + host + "/mirror"));
      Naming.unbind("//" + host + "/mirror");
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
  void anObjectCanTellWhichNodeCalls() throws Exception {
    Mirror mirror = new Glass();
    var far =
        (Mirror)
            UnicastRemoteObject.exportObject(
                mirror, 0, new WeftSocketFactory(other)::createSocket, null);
    assertEquals("other.local.weft", far.caller());
    UnicastRemoteObject.unexportObject(mirror, true);
  }

  @Test
  void aLocalPortIsReachedByTcpUnlessThisProgramListensOnIt() throws IOException {
    RMISocketFactory sockets = new RmiSockets(other);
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
