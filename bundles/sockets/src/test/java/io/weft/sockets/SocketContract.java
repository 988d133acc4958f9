package io.weft.sockets;

import static java.net.StandardSocketOptions.IP_TOS;
import static java.net.StandardSocketOptions.SO_BROADCAST;
import static java.net.StandardSocketOptions.SO_KEEPALIVE;
import static java.net.StandardSocketOptions.SO_LINGER;
import static java.net.StandardSocketOptions.SO_RCVBUF;
import static java.net.StandardSocketOptions.SO_REUSEADDR;
import static java.net.StandardSocketOptions.SO_SNDBUF;
import static java.net.StandardSocketOptions.TCP_NODELAY;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.BindException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.util.List;
import java.util.Random;
import java.util.concurrent.FutureTask;
import javax.net.ServerSocketFactory;
import javax.net.SocketFactory;
import jdk.net.ExtendedSocketOptions;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** What the JDK's sockets do, and so what Weft's must. */
@Timeout(120)
abstract class SocketContract {
  ServerSocket server;
  Socket near;
  Socket far;

  abstract SocketFactory clients();

  abstract ServerSocketFactory servers();

  /** Returns the name under which the servers are bound and reached. */
  abstract String host();

  /** Asserts what carries a connected socket. */
  abstract void checkPath(Socket socket);

  private ServerSocket listen(int port) throws IOException {
    return servers().createServerSocket(port, 0, InetAddress.getByName(host()));
  }

  private Socket dial() throws IOException {
    return clients().createSocket(host(), server.getLocalPort());
  }

  @BeforeEach
  void connect() throws IOException {
    server = listen(0);
    near = dial();
    far = server.accept();
    checkPath(near);
    checkPath(far);
  }

  @AfterEach
  void close() throws IOException {
    near.close();
    far.close();
    server.close();
  }

  static void cross(Socket from, Socket to) throws IOException {
    from.getOutputStream().write(200);
    assertEquals(200, to.getInputStream().read());
  }

  private static void awaitAvailable(InputStream in, int count) throws Exception {
    while (in.available() < count) {
      Thread.sleep(1);
    }
  }

  private static Object flood(Socket socket) throws IOException {
    byte[] block = new byte[1 << 20];
    for (int i = 0; i < 1024; i++) {
      socket.getOutputStream().write(block);
    }
    return "a gigabyte went nowhere";
  }

  @Test
  void anyMixOfReadsGivesTheBytesInOrder() throws Exception {
    Random random = new Random(7);
    byte[] sent = new byte[1 << 20];
    random.nextBytes(sent);
    var writer =
        new FutureTask<>(
            () -> {
              Random sizes = new Random(8);
              for (int at = 0, size; at < sent.length; at += size) {
                size = Math.min(sizes.nextInt(1 << sizes.nextInt(17)), sent.length - at);
                near.getOutputStream().write(sent, at, size);
              }
              near.close();
              return true;
            });
    Thread.ofPlatform().start(writer);
    InputStream in = far.getInputStream();
    byte[] got = new byte[sent.length];
    for (int at = 0; at < got.length; ) {
      int size = Math.min(random.nextInt(1 << random.nextInt(15)), got.length - at);
      switch (random.nextInt(3)) {
        case 0 -> got[at++] = (byte) in.read();
        case 1 -> assertTrue(in.available() <= got.length - at);
        default -> at += in.read(got, at, size);
      }
    }
    assertArrayEquals(sent, got);
    assertTrue(writer.get());
    assertEquals(0, in.available());
    assertEquals(-1, in.read());
    assertEquals(-1, in.read());
  }

  @Test
  void availableCountsWhatHasArrivedAndDoesNotWaitForAReader() throws Exception {
    InputStream in = far.getInputStream();
    Call<Integer> read = Call.blocked(in::read);
    assertEquals(0, in.available());
    near.getOutputStream().write(new byte[] {1, 2, 3});
    assertEquals(1, read.result());
    awaitAvailable(in, 2);
    near.getOutputStream().write(4);
    awaitAvailable(in, 3);
    assertArrayEquals(new byte[] {2, 3, 4}, in.readNBytes(3));
  }

  @Test
  void badRangesAreRefusedAndEmptyOnesDoNothing() throws IOException {
    byte[] bytes = new byte[4];
    assertEquals(0, far.getInputStream().read(bytes, 4, 0));
    assertThrows(IndexOutOfBoundsException.class, () -> far.getInputStream().read(bytes, 2, 3));
    assertThrows(IndexOutOfBoundsException.class, () -> far.getOutputStream().write(bytes, -1, 1));
    cross(far, near);
  }

  @Test
  void aReadThatTimesOutLeavesTheSocketUsable() throws IOException {
    far.setSoTimeout(5);
    assertEquals(5, far.getSoTimeout());
    assertThrows(SocketTimeoutException.class, () -> far.getInputStream().read());
    far.setSoTimeout(0);
    cross(near, far);
  }

  @Test
  void anAcceptThatTimesOutLeavesTheServerUsableAndItsTimeoutIsNotInherited() throws IOException {
    server.setSoTimeout(5);
    assertThrows(SocketTimeoutException.class, server::accept);
    server.setSoTimeout(100_000);
    try (Socket client = dial();
        Socket accepted = server.accept()) {
      assertEquals(0, accepted.getSoTimeout());
      cross(client, accepted);
    }
  }

  @Test
  void aReplyFollowsAHalfClose() throws IOException {
    OutputStream out = near.getOutputStream();
    out.write(new byte[] {1, 2});
    near.shutdownOutput();
    assertTrue(near.isOutputShutdown());
    assertArrayEquals(new byte[] {1, 2}, far.getInputStream().readAllBytes());
    assertThrows(SocketException.class, () -> out.write(3));
    assertThrows(SocketException.class, near::shutdownOutput);
    cross(far, near);
  }

  @Test
  void shuttingTheInputEndsABlockedReadAndSparesTheOutput() throws Exception {
    InputStream in = far.getInputStream();
    var read = Call.blocked(() -> List.of(in.read(), Thread.interrupted()));
    far.shutdownInput();
    assertEquals(List.of(-1, false), read.result());
    assertEquals(-1, in.read());
    assertEquals(0, in.available());
    cross(far, near);
  }

  @Test
  void closingEndsBlockedCalls() throws Exception {
    InputStream in = near.getInputStream();
    OutputStream out = near.getOutputStream();
    var calls =
        List.of(
            Call.blocked(in::read), Call.blocked(() -> flood(near)), Call.blocked(server::accept));
    near.close();
    server.close();
    calls.forEach(call -> assertInstanceOf(SocketException.class, call.failure()));
    assertThrows(SocketException.class, in::read);
    assertThrows(SocketException.class, in::available);
    assertThrows(SocketException.class, () -> out.write(1));
    assertThrows(SocketException.class, server::accept);
  }

  @Test
  void closingAStreamClosesTheSocketAndDropsWhatWasUnread() throws Exception {
    InputStream in = far.getInputStream();
    near.getOutputStream().write(1);
    awaitAvailable(in, 1);
    far.getOutputStream().close();
    assertTrue(far.isClosed());
    assertThrows(SocketException.class, in::read);
  }

  @Test
  void closingTheServerSparesAcceptedSockets() throws IOException {
    server.close();
    cross(near, far);
  }

  @Test
  void aLingerOfZeroResets() throws IOException {
    near.setSoLinger(true, 0);
    near.close();
    assertThrows(SocketException.class, () -> far.getInputStream().read());
  }

  @Test
  void aLingeringCloseDelivers() throws IOException {
    near.setSoLinger(true, 100);
    near.getOutputStream().write(9);
    near.close();
    assertArrayEquals(new byte[] {9}, far.getInputStream().readAllBytes());
  }

  @Test
  void writingToAClosedPeerFails() throws IOException {
    far.close();
    assertThrows(SocketException.class, () -> flood(near));
  }

  @Test
  void aPlatformThreadWaitsThroughAnInterruptAndKeepsItsStatus() throws Exception {
    var read = Call.blocked(() -> List.of(far.getInputStream().read(), Thread.interrupted()));
    read.thread().interrupt();
    near.getOutputStream().write(5);
    assertEquals(List.of(5, true), read.result());
  }

  @Test
  void anInterruptedPlatformThreadStillConnectsAndTimesOut() throws IOException {
    Thread.currentThread().interrupt();
    try (Socket client = dial();
        Socket accepted = server.accept()) {
      cross(client, accepted);
      client.setSoTimeout(5);
      assertThrows(SocketTimeoutException.class, () -> client.getInputStream().read());
    } finally {
      assertTrue(Thread.interrupted());
    }
  }

  @Test
  void anInterruptOfAVirtualThreadClosesTheSocket() throws Exception {
    var read = Call.blocked(Thread.ofVirtual(), () -> far.getInputStream().read());
    read.thread().interrupt();
    assertInstanceOf(SocketException.class, read.failure());
    assertEquals(-1, near.getInputStream().read());
  }

  @Test
  void aPortWithNoListenerRefuses() throws IOException {
    try (Socket client = clients().createSocket();
        Socket holder = new Socket()) {
      holder.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
      server.close();
      var nobody = new InetSocketAddress(host(), holder.getLocalPort());
      assertThrows(ConnectException.class, () -> client.connect(nobody));
      assertTrue(client.isClosed());
    }
  }

  @Test
  void aPortInUseCannotBeBound() {
    assertThrows(BindException.class, () -> listen(server.getLocalPort()));
  }

  @Test
  void socketsCanBeMadeFirstAndBoundOrConnectedLater() throws IOException {
    try (ServerSocket late = servers().createServerSocket();
        Socket client = clients().createSocket()) {
      assertEquals(-1, late.getLocalPort());
      assertThrows(SocketException.class, late::accept);
      assertThrows(SocketException.class, client::getInputStream);
      late.setReceiveBufferSize(32_768);
      late.bind(new InetSocketAddress(host(), 0));
      client.setSoTimeout(5);
      client.setTcpNoDelay(true);
      client.connect(late.getLocalSocketAddress(), 100_000);
      try (Socket accepted = late.accept()) {
        checkPath(client);
        assertTrue(client.getTcpNoDelay());
        assertThrows(SocketTimeoutException.class, () -> client.getInputStream().read());
        assertThrows(SocketException.class, () -> client.connect(late.getLocalSocketAddress()));
        cross(client, accepted);
      }
    }
  }

  @Test
  void bothEndsTellTheirAddressesEvenAfterClosing() throws IOException {
    try (Socket second = dial();
        Socket accepted = server.accept()) {
      assertNotEquals(far.getRemoteSocketAddress(), accepted.getRemoteSocketAddress());
      assertNotEquals(near.getLocalPort(), second.getLocalPort());
    }
    assertEquals(near.getLocalAddress(), far.getInetAddress());
    assertEquals(server.getLocalSocketAddress(), far.getLocalSocketAddress());
    near.close();
    assertTrue(near.isConnected() && near.isBound());
    assertEquals(server.getLocalSocketAddress(), near.getRemoteSocketAddress());
  }

  @Test
  void optionsKeepTheirValuesUnderBothNames() throws IOException {
    assertTrue(
        near.supportedOptions()
            .containsAll(
                List.of(
                    TCP_NODELAY,
                    SO_KEEPALIVE,
                    SO_REUSEADDR,
                    SO_LINGER,
                    SO_SNDBUF,
                    SO_RCVBUF,
                    IP_TOS)));
    assertFalse(near.getTcpNoDelay() || near.getKeepAlive() || near.getOOBInline());
    assertEquals(-1, near.getSoLinger());
    near.setTcpNoDelay(true);
    near.setOption(SO_KEEPALIVE, true);
    near.setOOBInline(true);
    near.setSoLinger(true, 3);
    near.setSendBufferSize(100_000);
    near.setTrafficClass(0x10);
    assertTrue(near.getOption(TCP_NODELAY) && near.getKeepAlive() && near.getOOBInline());
    assertEquals(3, near.getOption(SO_LINGER));
    assertTrue(near.getOption(SO_SNDBUF) >= 100_000);
    assertEquals(0x10, near.getOption(IP_TOS));
    near.setSoLinger(false, 3);
    assertEquals(-1, near.getSoLinger());
    server.setReuseAddress(false);
    assertFalse(server.getOption(SO_REUSEADDR));
  }

  @Test
  void everyOptionOfTheJdksSocketsIsThere() throws IOException {
    try (Socket plain = new Socket();
        ServerSocket plainServer = new ServerSocket()) {
      assertEquals(plain.supportedOptions(), near.supportedOptions());
      assertEquals(plainServer.supportedOptions(), server.supportedOptions());
    }
    for (var option :
        List.of(
            ExtendedSocketOptions.TCP_KEEPIDLE,
            ExtendedSocketOptions.TCP_KEEPINTERVAL,
            ExtendedSocketOptions.TCP_KEEPCOUNT)) {
      assertEquals(17, near.setOption(option, 17).getOption(option));
      assertEquals(18, server.setOption(option, 18).getOption(option));
      assertThrows(SocketException.class, () -> near.setOption(option, 0));
    }
  }

  @Test
  void badOptionsAreRefused() {
    assertThrows(UnsupportedOperationException.class, () -> near.setOption(SO_BROADCAST, true));
    assertThrows(UnsupportedOperationException.class, () -> server.getOption(TCP_NODELAY));
    assertThrows(IllegalArgumentException.class, () -> near.setOption(SO_SNDBUF, -1));
    assertThrows(IllegalArgumentException.class, () -> near.setOption(IP_TOS, 256));
    assertThrows(IllegalArgumentException.class, () -> near.setOption(TCP_NODELAY, null));
  }
}
