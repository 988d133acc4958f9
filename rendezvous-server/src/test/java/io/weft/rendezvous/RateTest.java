package io.weft.rendezvous;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.bootstrap.BootstrapMessage.Route;
import io.weft.bootstrap.BootstrapMessage.Routed;
import io.weft.spi.Deadline;
import io.weft.trust.Ticket;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("system")
class RateTest extends RendezvousFixture {
  @Test
  void aMessageThatIsTooLargeBouncesAndItsSenderStays() throws IOException {
    limits = limits.with("message-size=1k");
    start();
    TestClient a = join("a");
    TestClient b = join("b");

    a.send(new Route(name("b"), new byte[1025]));
    a.send(new Route(name("b"), new byte[1024]));

    a.expectBounce("1025 bytes is too large for the rendezvous: " + naming("message-size", "1k"));
    assertEquals(1024, b.expect(Routed.class).payload().length);
  }

  @Test
  void aFloodBouncesAfterItsBurstAndOthersGoOn() throws IOException {
    limits = limits.with("message-rate=1");
    start();
    TestClient flood = join("flood");
    TestClient quiet = join("quiet");
    TestClient target = join("target");

    for (int i = 0; i < 100; i++) {
      flood.send(new Route(name("target"), new byte[1]));
    }
    flood.expectBounce(naming("message-rate", "1"));
    for (int i = 0; i < 10; i++) {
      target.expect(Routed.class);
    }
    quiet.send(new Route(name("target"), new byte[1]));
    quiet.expectNothing();
  }

  @Test
  void requestsBeyondTheRateAreAnsweredLater() throws IOException {
    limits = limits.with("message-rate=10");
    start();
    Deadline earned = Deadline.after(Duration.ofMillis(500));
    TestClient node = join("a");

    for (int i = 0; i < 100 + 6; i++) {
      node.expectNothing();
    }
    assertTrue(earned.expired());
  }

  @Test
  void byDefaultANodeCanSendFortyMessagesToEachOfFiveHundredPeersAtOnce() throws IOException {
    start();
    TestClient a = join("a");
    join("b");

    for (int i = 0; i < 40 * 500; i++) {
      a.send(new Route(name("b"), new byte[1]));
    }
    a.expectNothing();
    assertEquals(40 * 500, server.counters().routedMessages());
  }

  @ParameterizedTest
  @ValueSource(strings = {"relay-bandwidth", "relay-bandwidth-per-ticket"})
  void linksShareTheBandwidth(String limit) throws Exception {
    limits = limits.with(limit + "=1m");
    start();
    Ticket ticket = invite("*");
    List<TestClient> first = relay(ticket, invite("*"), 1);
    List<TestClient> second = relay(derive(ticket), invite("*"), 2);

    // Less the burst of a tenth of a second.
    Deadline earned = Deadline.after(Duration.ofMillis(890));
    Future<?> beside = threads.submit(() -> carry(first, 512 << 10));
    carry(second, 512 << 10);
    beside.get();
    assertTrue(earned.expired());
  }

  @Test
  void aTicketThatIsHeldBackDoesNotHoldBackAnother() throws Exception {
    limits = limits.with("relay-bandwidth-per-ticket=16k");
    start();
    List<TestClient> greedy = relay(invite("*"), invite("*"), 1);
    // It is owed more than a minute, which is longer than this test waits for anything.
    Future<?> heldBack = threads.submit(() -> carry(greedy, 2 << 20));
    await(() -> server.counters().relayedBytes() > 0);

    carry(relay(invite("*"), invite("*"), 2), 1000);
    assertFalse(heldBack.isDone());
  }

  private int carry(List<TestClient> ends, int size) throws Exception {
    byte[] sent = new byte[size];
    new Random(size).nextBytes(sent);
    ByteBuffer received = ByteBuffer.allocate(size);
    Future<?> writing =
        threads.submit(
            () -> {
              ends.getFirst().link.write(ByteBuffer.wrap(sent), TestClient.soon());
              return null;
            });
    ends.getLast().link.readFully(received, TestClient.soon());
    writing.get();
    assertArrayEquals(sent, received.array());
    return size;
  }
}
