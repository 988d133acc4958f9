package io.weft.cli.forward;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.StandardProtocolFamily;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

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
