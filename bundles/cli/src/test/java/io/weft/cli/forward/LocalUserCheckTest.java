package io.weft.cli.forward;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.weft.internal.files.UnixFile;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class LocalUserCheckTest {
  private final List<String> log = new ArrayList<>();
  @AutoClose private final ServerSocketChannel server = ServerSocketChannel.open();

  LocalUserCheckTest() throws IOException {}

  private LocalUserCheck listen(String host) throws IOException {
    server.bind(new InetSocketAddress(InetAddress.ofLiteral(host), 0));
    return new LocalUserCheck(server.getLocalAddress(), false, Optional.empty(), log::add);
  }

  @ParameterizedTest
  @CsvSource({"127.0.0.1, INET", "127.0.0.1, INET6", "127.0.0.2, INET", "::1, INET6"})
  void theSameUserIsServedInEachAddressFamily(String host, StandardProtocolFamily family)
      throws IOException {
    LocalUserCheck access = listen(host);
    try (SocketChannel client = SocketChannel.open(family)) {
      client.connect(server.getLocalAddress());
      client.shutdownOutput();
      assertEquals(
          Optional.empty(), access.whyRefused(client.getLocalAddress(), server.getLocalAddress()));
    }
    assertEquals(List.of(), log);
  }

  @Test
  void aSocketInTimeWaitIsNotTakenForRoots() throws IOException {
    LocalUserCheck access = listen("127.0.0.1");
    SocketAddress from;
    try (SocketChannel client = SocketChannel.open(server.getLocalAddress())) {
      from = client.getLocalAddress();
      client.shutdownOutput();
      server.accept().close();
      assertEquals(-1, client.read(ByteBuffer.allocate(1)));
    }
    assertUnknown(access, from);
  }

  /** A client stays in FIN_WAIT1 for as long as the server has no room for its last bytes. */
  @ParameterizedTest
  @EnumSource(names = {"INET", "INET6"})
  void aClosedClientIsRememberedWhileAnEarlierOneIsChecked(StandardProtocolFamily family)
      throws Exception {
    server.setOption(StandardSocketOptions.SO_RCVBUF, 2048);
    listen("127.0.0.1");
    InetSocketAddress to = (InetSocketAddress) server.getLocalAddress();
    List<InetSocketAddress> clients = new ArrayList<>();
    for (int i = 0; i < 2; i++) {
      try (SocketChannel client = SocketChannel.open(family)) {
        client.connect(to);
        client.write(ByteBuffer.allocate(10_000));
        clients.add((InetSocketAddress) client.getLocalAddress());
      }
    }
    SockDiag kernel = SockDiag.shared();
    assumeTrue(
        kernel.owner(clients.getLast(), to).equals(UnixFile.ownUid()), "it is forgotten at once");
    ClientOwners owners = new ClientOwners(kernel);
    assertEquals(UnixFile.ownUid(), owners.of(clients.getFirst(), to));

    try (SocketChannel _ = server.accept();
        SocketChannel second = server.accept()) {
      Channels.newInputStream(second).readAllBytes();
      Deadline deadline = Deadline.after(Duration.ofSeconds(30));
      while (kernel.owner(clients.getLast(), to).isPresent()) {
        assertFalse(deadline.expired(), "the kernel did not forget the owner");
        Thread.sleep(5);
      }
      assertEquals(UnixFile.ownUid(), owners.of(clients.getLast(), to));
      assertEquals(OptionalInt.empty(), new ClientOwners(kernel).of(clients.getLast(), to));
    }
  }

  @Test
  void aListenerIsNotTakenForAClientThatHadItsPort() throws IOException {
    LocalUserCheck access = listen("127.0.0.1");
    assertUnknown(access, server.getLocalAddress());
  }

  private void assertUnknown(LocalUserCheck access, SocketAddress from) throws IOException {
    String reason = access.whyRefused(from, server.getLocalAddress()).orElseThrow();
    assertTrue(reason.contains("before its user was known") && reason.contains("--shared"), reason);
    assertEquals(List.of("refused a client: " + reason), log);
  }
}
