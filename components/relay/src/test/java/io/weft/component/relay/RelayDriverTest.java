package io.weft.component.relay;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.authority.Authority;
import io.weft.rendezvous.Rendezvous;
import io.weft.spi.Deadline;
import io.weft.spi.Host;
import io.weft.spi.Link;
import io.weft.spi.Peer;
import io.weft.spi.Setup;
import io.weft.support.link.BlockingLink;
import io.weft.support.link.SocketLink;
import io.weft.support.link.TlsLink;
import io.weft.trust.Trust;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

/** The driver against a real rendezvous. Only the runtime's {@link Setup} is a stand-in. */
class RelayDriverTest {
  private final Authority grid =
      Authority.create(List.of(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 1)));
  private final Trust trust = new Trust(grid.invite("lyon", "*", Duration.ofHours(1), List.of()));
  private final Rendezvous server =
      Rendezvous.start(
          grid.rendezvousTicket(), new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0));

  private final ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();
  private final Deadline deadline = Deadline.after(Duration.ofSeconds(60));

  RelayDriverTest() throws IOException {}

  @AfterEach
  void stop() {
    server.close();
    threads.shutdownNow();
    threads.close();
  }

  @Test
  void bytesCrossTheRendezvousAndItsLossIsNamed() throws Exception {
    Future<BlockingLink> accepting = threads.submit(() -> open(false, trust, deadline));
    try (BlockingLink out = open(true, trust, deadline);
        BlockingLink in = accepting.get()) {
      out.write(ByteBuffer.wrap(new byte[] {1, 2, 3}), deadline);
      ByteBuffer received = ByteBuffer.allocate(3);
      in.readFully(received, deadline);
      assertArrayEquals(new byte[] {1, 2, 3}, received.array());
      assertEquals(3, server.counters().relayedBytes());

      server.close();
      String lost = "the relay through the rendezvous was lost";
      assertFails(() -> in.read(received.clear(), deadline), lost);
      assertFails(() -> out.write(ByteBuffer.allocate(32 << 20), deadline), lost);
    }
  }

  @Test
  void aRefusalIsPassedOn() {
    Trust notANode = new Trust(grid.rendezvousTicket());
    assertFails(() -> open(true, notANode, deadline), "refused to relay: this is the ticket of a");
  }

  @Test
  void anAbsentPeerIsNamedAtTheDeadline() {
    assertFails(
        () -> open(true, trust, Deadline.after(Duration.ofMillis(500))), "did not reach the relay");
  }

  private static void assertFails(Executable action, String phrase) {
    String message = assertThrows(IOException.class, action).getMessage();
    assertTrue(message.contains(phrase), message);
  }

  private BlockingLink open(boolean initiator, Trust own, Deadline by) throws IOException {
    Host host = standIn(Host.class, Map.of("dialRendezvous", () -> dial(own)));
    Peer peer = standIn(Peer.class, Map.of("name", () -> "b.lyon"));
    Setup setup =
        standIn(
            Setup.class,
            Map.of(
                "initiator", () -> initiator,
                "host", () -> host,
                "peer", () -> peer,
                "secret", () -> new byte[32]));
    return new BlockingLink(new RelayDriver().open(setup, by), "the test link");
  }

  private Link dial(Trust own) throws IOException {
    Link socket = new SocketLink(SocketChannel.open(server.address()));
    return TlsLink.open(socket, own.engineToRendezvous(), deadline);
  }

  private static <T> T standIn(Class<T> type, Map<String, Callable<?>> answers) {
    return type.cast(
        Proxy.newProxyInstance(
            type.getClassLoader(),
            new Class<?>[] {type},
            (_, method, _) -> answers.get(method.getName()).call()));
  }
}
