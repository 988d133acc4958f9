package io.weft.support.dial;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.internal.lifecycle.Resources;
import io.weft.internal.net.PeerProof;
import io.weft.internal.net.PortRange;
import io.weft.internal.net.TcpSockets;
import io.weft.internal.text.Text;
import io.weft.spi.Attribute;
import io.weft.spi.Deadline;
import io.weft.spi.Host;
import io.weft.spi.Link;
import io.weft.spi.Setup;
import java.io.EOFException;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.net.BindException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SharedListenerTest {
  private static final InetAddress LOOPBACK = InetAddress.ofLiteral("127.0.0.1");

  private final Deadline deadline = Deadline.after(Duration.ofSeconds(60));
  private final DialHandshake knock = knock("this connection");

  private final Host host =
      fake(
          Host.class,
          (name, _) -> Map.of("addresses", List.of(LOOPBACK), "interfacesLimited", true).get(name));

  private Link call(InetSocketAddress... addresses) throws IOException {
    return Calls.call(
        AddressOffer.decode(new AddressOffer(List.of(addresses), false).encode()),
        knock,
        address -> address.equals(LOOPBACK) ? Optional.empty() : Optional.of("a rule"),
        address -> TcpSockets.connect(address, deadline),
        deadline);
  }

  private void assertJoined(Link one, Link other) throws IOException {
    byte[] word = {1, 2, 3};
    try (Link writer = PeerProof.exchange(one, word, new byte[0], deadline);
        Link reader = PeerProof.exchange(other, new byte[0], word, deadline)) {
      assertNotSame(writer, reader);
    }
  }

  @Test
  void anAddressCountsOnlyWhenTheExpectedPeerAnswers() throws Exception {
    try (ServerSocketChannel silent = PortRange.ANY.listen(LOOPBACK, 1);
        SharedListener anotherNode = new SharedListener(PortRange.ANY);
        SharedListener peer = new SharedListener(PortRange.ANY);
        SharedListener.ExpectedDial visit = peer.expect(knock)) {
      Link winner =
          call(
              (InetSocketAddress) silent.getLocalAddress(),
              anotherNode.addresses(host).getFirst(),
              peer.addresses(host).getFirst());

      assertJoined(winner, visit.await(deadline));
    }
  }

  @Test
  void aFailedRaceNamesEachAddress() throws Exception {
    try (SharedListener anotherNode = new SharedListener(PortRange.ANY)) {
      InetSocketAddress stranger = anotherNode.addresses(host).getFirst();
      InetSocketAddress forbidden = new InetSocketAddress(InetAddress.ofLiteral("127.0.0.2"), 1);

      assertEquals(
          Text.hostPort(stranger)
              + " (the new connection was closed by the other end), 127.0.0.2:1 (not dialled: a rule)",
          assertThrows(ConnectException.class, () -> call(stranger, forbidden)).getMessage());
    }
  }

  @Test
  void aCallerWhoKnowsTheTagButNotTheProofIsTurnedAway() throws Exception {
    try (SharedListener peer = new SharedListener(PortRange.ANY);
        SharedListener.ExpectedDial visit = peer.expect(knock)) {
      Link eavesdropper =
          knock.begin(TcpSockets.connect(peer.addresses(host).getFirst(), deadline), deadline);
      knock("another connection").confirm(eavesdropper, LOOPBACK, deadline);

      assertThrows(
          EOFException.class,
          () -> PeerProof.exchange(eavesdropper, new byte[0], new byte[1], deadline));
      assertThrows(SocketTimeoutException.class, () -> visit.await(Deadline.after(Duration.ZERO)));
    }
  }

  @Test
  void junkSilenceAndInstantClosesKeepNobodyOut() throws Exception {
    List<SocketChannel> silent = new ArrayList<>();
    try (SharedListener peer = new SharedListener(PortRange.ANY);
        SharedListener.ExpectedDial visit = peer.expect(knock)) {
      InetSocketAddress address = peer.addresses(host).getFirst();
      for (int i = 0; i < 600; i++) {
        silent.add(SocketChannel.open(address));
        try (SocketChannel scanner = SocketChannel.open(address)) {
          scanner.write(UTF_8.encode(i % 2 == 0 ? "GET / HTTP/1.1\r\nHost: x\r\n\r\n" : ""));
        }
      }

      assertJoined(call(address), visit.await(deadline));
      assertEquals(-1, silent.getFirst().read(ByteBuffer.allocate(1)));
    } finally {
      silent.forEach(Resources::closeQuietly);
    }
  }

  @Test
  void aRangeWithNoFreePortNamesTheSetting() throws Exception {
    try (ServerSocketChannel taken = PortRange.ANY.listen(LOOPBACK, 1);
        SharedListener doorway =
            new SharedListener(PortRange.parse("" + taken.socket().getLocalPort()))) {
      var e = assertThrows(BindException.class, () -> doorway.addresses(host));
      assertTrue(e.getMessage().contains("widen <tcp ports>"), e.getMessage());
    }
  }

  @ParameterizedTest
  @CsvSource({"20000-20100,true", "22,true", "0,false", "9-8,false", "1-65536,false", "a-b,false"})
  void thePortsSettingIsChecked(String text, boolean valid) {
    assertEquals(valid, Attribute.of("ports", "", "", PortRange::isValid).accepts(text));
  }

  private static DialHandshake knock(String connection) {
    return new DialHandshake(
        fake(
            Setup.class,
            (_, arguments) ->
                MessageDigest.getInstance("SHA-256")
                    .digest((connection + arguments[0]).getBytes(UTF_8))),
        false);
  }

  private interface Answer {
    Object to(String method, Object[] arguments) throws Exception;
  }

  private static <T> T fake(Class<T> type, Answer answer) {
    return type.cast(
        Proxy.newProxyInstance(
            type.getClassLoader(),
            new Class<?>[] {type},
            (_, method, arguments) -> answer.to(method.getName(), arguments)));
  }
}
