package io.weft.rendezvous;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.bootstrap.BootstrapMessage;
import io.weft.bootstrap.BootstrapMessage.Ping;
import io.weft.bootstrap.BootstrapMessage.Route;
import io.weft.bootstrap.BootstrapMessage.Routed;
import io.weft.bootstrap.BootstrapMessage.Undeliverable;
import io.weft.bootstrap.BootstrapMessage.Unknown;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.Test;

class RoutingTest extends RendezvousFixture {
  @Test
  void messagesArriveInOrderUnderTheSendersName() throws IOException {
    start();
    TestClient a = join("a");
    TestClient b = join("b");
    for (int i = 0; i < 1000; i++) {
      a.send(new Route(name("b"), ByteBuffer.allocate(4).putInt(i).array()));
    }
    for (int i = 0; i < 1000; i++) {
      Routed routed = b.expect(Routed.class);
      assertEquals(i, ByteBuffer.wrap(routed.payload()).getInt());
      assertEquals(name("a"), routed.from());
      assertEquals(a.localAddress.getAddress(), routed.fromAddress());
    }
    a.expectNothing();
    assertEquals(1000, server.counters().routedMessages());
  }

  @Test
  void aMessageToNobodyBounces() throws IOException {
    start();
    TestClient a = join("a");
    a.send(new Route(name("b"), new byte[1]));
    Undeliverable bounce = a.expect(Undeliverable.class);
    assertEquals(name("b"), bounce.to());
    assertTrue(bounce.absent());
  }

  @Test
  void aNodeThatDoesNotReadDelaysNobodyAndLosesNothingUnreported() throws IOException {
    start();
    TestClient a = join("a");
    TestClient slow = join("slow");
    TestClient quick = join("quick");
    int accepted = 0;
    while (true) {
      a.send(new Route(name("slow"), new byte[BootstrapMessage.MAX_PAYLOAD_BYTES]));
      a.send(new Ping());
      if (a.receive() instanceof Undeliverable bounce) {
        assertFalse(bounce.absent());
        assertTrue(bounce.reason().endsWith(naming("queue-size", "1m")), bounce.reason());
        break;
      }
      assertTrue(++accepted < 4096, "the queue has no bound");
    }
    a.send(new Route(name("quick"), new byte[1]));
    quick.expect(Routed.class);
    for (int i = 0; i < accepted; i++) {
      slow.expect(Routed.class);
    }
    slow.expectNothing();
  }

  @Test
  void aMessageOfALaterVersionIsIgnored() throws IOException {
    start();
    TestClient a = join("a");
    a.send(new Unknown(200));
    a.expectNothing();
  }

  @Test
  void aNodeCannotSendInAnothersName() throws IOException {
    start();
    TestClient a = join("a");
    a.send(new Routed(name("b"), InetAddress.getLoopbackAddress(), new byte[1]));
    a.expectRefusal("may not send Routed");
  }

  @Test
  void anOversizedFrameEndsOnlyItsSender() throws IOException {
    start();
    TestClient a = join("a");
    TestClient b = join("b");
    a.link.write(ByteBuffer.allocate(4).putInt(1 << 30).flip(), TestClient.soon());
    a.expectRefusal("expected 1 to 65536");
    b.expectNothing();
  }
}
