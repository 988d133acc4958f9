package io.weft.cli.forward;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.spi.Deadline;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LocalListenerTest {
  @TempDir Path folder;

  private UnixDomainSocketAddress socket(String name) {
    return UnixDomainSocketAddress.of(folder.resolve(name));
  }

  private UnixDomainSocketAddress stale(String name) throws IOException {
    ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(socket(name)).close();
    return socket(name);
  }

  private static LocalListener open(SocketAddress address) throws IOException {
    return ForwardFixture.open(address, System.err::println);
  }

  private static void assertRefused(SocketAddress address, String reason) {
    String message = assertThrows(IOException.class, () -> open(address)).getMessage();
    assertTrue(message.contains(SocketAddresses.text(address) + ": " + reason), message);
  }

  @ParameterizedTest
  @CsvSource({
    "80, localhost:80",
    ":80, localhost:80",
    "LocalHost:80, localhost:80",
    "127.0.0.1:80, 127.0.0.1:80",
    "0.0.0.0:0, 0.0.0.0:0",
    "unix:a:b, unix:a:b"
  })
  void withNoHostItIsLoopback(String given, String meant) {
    assertEquals(meant, SocketAddresses.text(SocketAddresses.toListen(given)));
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "65536", "-1", "http", "unix:", "127.0.0.1:", "::1:80"})
  void aBadAddressIsRefused(String given) {
    assertThrows(IllegalArgumentException.class, () -> SocketAddresses.toListen(given));
  }

  @Test
  void theLongestPathThatIsTakenCanBeBound() throws IOException {
    String longest = "unix:" + (folder + "/" + "x".repeat(106)).substring(0, 106);
    open(SocketAddresses.toListen(longest)).close();
    assertThrows(IllegalArgumentException.class, () -> SocketAddresses.toListen(longest + "x"));
  }

  @Test
  void aStaleSocketIsReplacedAndTheNewOneRemoved() throws IOException {
    try (LocalListener listener = open(stale("s"))) {
      SocketChannel.open(listener.address()).close();
    }
    assertFalse(Files.exists(folder.resolve("s")));
  }

  @Test
  void anAddressInUseIsLeftAlone() throws IOException {
    try (LocalListener unix = open(socket("s"));
        LocalListener tcp = open(SocketAddresses.toListen("0"))) {
      assertRefused(unix.address(), "another program listens there");
      assertRefused(tcp.address(), "Address already in use");
      SocketChannel.open(unix.address()).close();
    }
  }

  @Test
  void localhostIsBothLoopbacksAndALiteralIsOne() throws Exception {
    BlockingQueue<SocketEnd> admitted = new LinkedBlockingQueue<>();
    try (LocalListener both = open(SocketAddresses.toListen("0"));
        LocalListener one = open(SocketAddresses.toListen("127.0.0.1:" + freeOnBothLoopbacks()))) {
      both.serve(Runnable::run, admitted::add);
      for (String host : List.of("127.0.0.1", "::1")) {
        try (SocketChannel _ = SocketChannel.open(new InetSocketAddress(host, port(both)))) {
          admitted.take().abort();
        }
      }
      open(SocketAddresses.toListen("[::1]:" + port(one))).close();
    }
  }

  @Test
  void localhostIsRefusedIfAnotherServerHasItsIpv6Port() throws IOException {
    try (LocalListener other = open(SocketAddresses.toListen("[::1]:" + freeOnBothLoopbacks()))) {
      SocketAddress same = SocketAddresses.toListen("" + port(other));
      String message = assertThrows(IOException.class, () -> open(same)).getMessage();
      assertTrue(message.contains(other + ": Address already in use"), message);
    }
  }

  /** For one loopback address, the kernel may choose a port that another test has on the other. */
  private static int freeOnBothLoopbacks() throws IOException {
    try (LocalListener both = open(SocketAddresses.toListen("0"))) {
      return port(both);
    }
  }

  private static int port(LocalListener listener) {
    return ((InetSocketAddress) listener.address()).getPort();
  }

  @Test
  void otherKindsOfFileAreLeftAlone() throws IOException {
    Path file = Files.writeString(folder.resolve("file"), "precious");
    Path link = Files.createSymbolicLink(folder.resolve("link"), stale("s").getPath());
    Path empty = Files.createDirectory(folder.resolve("folder"));
    for (Path path : new Path[] {file, link, empty}) {
      assertRefused(UnixDomainSocketAddress.of(path), "it exists and is not a socket");
      assertTrue(Files.exists(path));
    }
  }

  @Test
  void aSuccessorsSocketIsNotRemoved() throws IOException {
    LocalListener first = open(socket("s"));
    Files.delete(folder.resolve("s"));
    try (LocalListener second = open(socket("s"))) {
      first.close();
      SocketChannel.open(second.address()).close();
    }
  }

  @Test
  void clientsAreAcceptedWhileTheHandlerIsBusy() throws Exception {
    CompletableFuture<Boolean> release = new CompletableFuture<>();
    BlockingQueue<SocketEnd> admitted = new LinkedBlockingQueue<>();
    try (LocalListener listener = open(SocketAddresses.toListen("0"))) {
      listener.serve(
          Thread::startVirtualThread,
          client -> {
            admitted.add(client);
            release.join();
          });
      try (SocketChannel _ = SocketChannel.open(listener.address())) {
        admitted.take().abort();
      }
      try (SocketChannel _ = SocketChannel.open(listener.address())) {
        // A listening socket's receive queue is the number of connections not yet accepted.
        String empty =
            "(?s).*:%04X 0+:0000 0A 0+:0+ .*"
                .formatted(((InetSocketAddress) listener.address()).getPort());
        Deadline deadline = Deadline.after(Duration.ofSeconds(30));
        while (!Files.readString(Path.of("/proc/net/tcp")).matches(empty)) {
          assertFalse(deadline.expired(), "the second client was not accepted");
          Thread.sleep(5);
        }
        release.complete(true);
        admitted.take().abort();
      } finally {
        release.complete(true);
      }
    }
  }
}
