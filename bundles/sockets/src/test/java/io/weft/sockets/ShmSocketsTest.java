package io.weft.sockets;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.Connection;
import io.weft.Node;
import io.weft.support.ProcessNode;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The contract, and what only sockets on the grid do. */
class ShmSocketsTest extends GridContract {
  ShmSocketsTest() {
    super("shm");
  }

  @Test
  void anAddressNamesTheAuthenticatedPeerAndLeadsBackToIt() throws IOException {
    assertEquals("client.lyon.weft", far.getInetAddress().getHostName());
    assertEquals("server.lyon.weft", near.getInetAddress().getCanonicalHostName());
    for (String host : List.of(near.getInetAddress().getHostAddress(), "Server.LYON.weft.")) {
      try (Socket again = clients().createSocket(host, server.getLocalPort());
          Socket accepted = server.accept()) {
        cross(again, accepted);
      }
    }
  }

  @Test
  void aPortIsAService() throws IOException {
    try (ServerSocket wildcard = servers().createServerSocket(80);
        Connection plain = client.connect("server", "80");
        Socket accepted = wildcard.accept()) {
      plain.outputStream().write(7);
      assertEquals(7, accepted.getInputStream().read());
    }
  }

  @Test
  void absentAndMalformedNamesAreUnknownHosts() {
    for (String host : List.of("nobody.lyon.weft", "lyon.weft", "a.b.c.weft", "a b.lyon.weft")) {
      var e = assertThrows(UnknownHostException.class, () -> clients().createSocket(host, 80));
      assertTrue(e.getMessage().contains(host.replace(".weft", "")), e.getMessage());
    }
  }

  @Test
  void anotherNodesNameCannotBeBound() throws IOException {
    InetAddress other = far.getInetAddress();
    assertThrows(BindException.class, () -> servers().createServerSocket(80, 0, other));
  }

  @Test
  void aConnectThatWaitsEndsWithItsTimeoutOrAClose() throws Exception {
    var absent = InetSocketAddress.createUnresolved("late.lyon.weft", 80);
    try (Node patient = grid.builder("lyon").waitFor(Duration.ofMinutes(10)).join();
        Socket timed = new WeftSocketFactory(patient).createSocket()) {
      assertThrows(SocketTimeoutException.class, () -> timed.connect(absent, 5));
      Socket closed = new WeftSocketFactory(patient).createSocket();
      var connect =
          Call.blocked(
              () -> {
                closed.connect(absent);
                return true;
              });
      closed.close();
      assertInstanceOf(SocketException.class, connect.failure());
    }
  }

  @Test
  void aBreakThatAvailableMeetsIsStillThrownByRead() throws IOException {
    ((WeftSocket) near).connection().orElseThrow().abort();
    assertEquals(0, far.getInputStream().available());
    assertThrows(SocketException.class, () -> far.getInputStream().read());
  }

  @Test
  void aServerClosesWhenItsNodeLeaves() throws Exception {
    Node leaving = grid.join("leaving");
    ServerSocket orphan = new WeftServerSocketFactory(leaving).createServerSocket(80);
    var accept = Call.blocked(orphan::accept);
    leaving.close();
    assertInstanceOf(SocketException.class, accept.failure());
    assertTrue(orphan.isClosed());
  }

  @Test
  void factoriesWithNoNodeUseTheSharedOneUntilItCloses() throws IOException {
    for (String name : List.of("first", "second")) {
      try (Node node = grid.builder("lyon").name(name).join()) {
        ProcessNode.set(node);

        try (ServerSocket own = new WeftServerSocketFactory().createServerSocket(80);
            Socket out = new WeftSocketFactory().createSocket(name + ".lyon.weft", 80);
            Socket in = own.accept()) {
          assertTrue(in.getInetAddress().isLoopbackAddress());
          cross(out, in);
        }
      }
    }
  }
}
