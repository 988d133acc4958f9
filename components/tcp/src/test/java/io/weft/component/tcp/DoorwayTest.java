package io.weft.component.tcp;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.spi.Deadline;
import io.weft.spi.Host;
import io.weft.spi.Setup;
import io.weft.spi.Values;
import io.weft.support.Resources;
import io.weft.support.Text;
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

class DoorwayTest {
  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

  private final Deadline deadline = Deadline.after(Duration.ofSeconds(60));
  private final Knock knock = knock("this connection");

  @Test
  void anAddressCountsOnlyWhenTheExpectedPeerAnswers() throws Exception {
    try (ServerSocketChannel silent = PortRange.ANY.listen(LOOPBACK, 1);
        Doorway anotherNode = doorway(Map.of());
        Doorway peer = doorway(Map.of());
        Doorway.Visit visit = peer.expect(knock)) {
      AddressRace race = new AddressRace(socket -> knock.knock(socket, deadline), deadline);
      race.enter((InetSocketAddress) silent.getLocalAddress(), Optional.empty());
      race.enter(anotherNode.addresses().getFirst(), Optional.empty());
      race.enter(peer.addresses().getFirst(), Optional.empty());

      try (SocketChannel winner = race.run()) {
        knock.confirm(winner);
        try (SocketChannel accepted = visit.await(deadline)) {
          assertEquals(winner.getLocalAddress(), accepted.getRemoteAddress());
        }
      }
    }
  }

  @Test
  void aFailedRaceNamesEachAddress() throws Exception {
    try (Doorway anotherNode = doorway(Map.of())) {
      InetSocketAddress stranger = anotherNode.addresses().getFirst();
      AddressRace race = new AddressRace(socket -> knock.knock(socket, deadline), deadline);
      race.enter(stranger, Optional.empty());
      race.enter(
          new InetSocketAddress(InetAddress.ofLiteral("127.0.0.2"), 1), Optional.of("a rule"));

      assertEquals(
          Text.hostPort(stranger) + " (somebody else answered), 127.0.0.2:1 (not dialled: a rule)",
          assertThrows(ConnectException.class, race::run).getMessage());
    }
  }

  @Test
  void aCallerWhoKnowsTheTagButNotTheProofIsTurnedAway() throws Exception {
    try (Doorway peer = doorway(Map.of());
        Doorway.Visit visit = peer.expect(knock);
        SocketChannel eavesdropper = SocketChannel.open(peer.addresses().getFirst())) {
      knock.knock(eavesdropper, deadline);
      knock("another connection").confirm(eavesdropper);

      assertEquals(-1, eavesdropper.read(ByteBuffer.allocate(1)));
      assertThrows(SocketTimeoutException.class, () -> visit.await(Deadline.after(Duration.ZERO)));
    }
  }

  @Test
  void junkSilenceAndInstantClosesKeepNobodyOut() throws Exception {
    List<SocketChannel> silent = new ArrayList<>();
    try (Doorway peer = doorway(Map.of());
        Doorway.Visit visit = peer.expect(knock)) {
      InetSocketAddress address = peer.addresses().getFirst();
      for (int i = 0; i < 600; i++) {
        silent.add(SocketChannel.open(address));
        try (SocketChannel scanner = SocketChannel.open(address)) {
          scanner.write(UTF_8.encode(i % 2 == 0 ? "GET / HTTP/1.1\r\nHost: x\r\n\r\n" : ""));
        }
      }

      try (SocketChannel caller = SocketChannel.open(address)) {
        knock.knock(caller, deadline);
        knock.confirm(caller);
        visit.await(deadline).close();
      }
      assertEquals(-1, silent.getFirst().read(ByteBuffer.allocate(1)));
    } finally {
      silent.forEach(Resources::closeQuietly);
    }
  }

  @Test
  void aRangeWithNoFreePortNamesTheSetting() throws Exception {
    try (ServerSocketChannel taken = PortRange.ANY.listen(LOOPBACK, 1);
        Doorway doorway = doorway(Map.of("ports", "" + taken.socket().getLocalPort()))) {
      var e = assertThrows(BindException.class, doorway::addresses);

      assertTrue(e.getMessage().contains("widen <tcp ports>"), e.getMessage());
    }
  }

  @ParameterizedTest
  @CsvSource({"20000-20100,true", "22,true", "0,false", "9-8,false", "1-65536,false", "a-b,false"})
  void thePortsSettingIsChecked(String text, boolean valid) {
    assertEquals(valid, new TcpDriver().descriptor().settings().getFirst().accepts(text));
  }

  private static Doorway doorway(Map<String, String> settings) {
    Map<String, Object> answers =
        Map.of(
            "settings",
            new Values(new TcpDriver().descriptor().settings(), settings),
            "interfacesLimited",
            true,
            "addresses",
            List.of(LOOPBACK));
    return new Doorway(fake(Host.class, (name, _) -> answers.get(name)));
  }

  private static Knock knock(String connection) {
    return new Knock(
        fake(
            Setup.class,
            (_, arguments) ->
                MessageDigest.getInstance("SHA-256")
                    .digest((connection + arguments[0]).getBytes(UTF_8))));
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
