package io.weft.rendezvous;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.weft.bootstrap.BootstrapMessage;
import io.weft.bootstrap.BootstrapMessage.JoinRelay;
import io.weft.bootstrap.BootstrapMessage.Ping;
import io.weft.bootstrap.BootstrapMessage.Pong;
import io.weft.bootstrap.BootstrapMessage.RelayJoined;
import io.weft.bootstrap.BootstrapMessage.Route;
import io.weft.bootstrap.BootstrapMessage.Undeliverable;
import io.weft.trust.Ticket;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** One ticket cannot use up what the others need. */
@Tag("system")
class SharesTest extends FederationFixture {
  @Test
  void aQueueThatOneTicketHasFilledTakesTheMessagesOfAnother() throws Exception {
    limits = limits.with("queue-size=256k");
    start();
    join("slow");
    TestClient busy = join("busy");
    TestClient other = join("other");
    Route route = new Route(name("slow"), new byte[BootstrapMessage.MAX_PAYLOAD_BYTES]);
    // The first refusals may come while the kernel still takes bytes.
    for (int refusals = 0; refusals < 200; ) {
      busy.send(route);
      busy.send(new Ping());
      boolean refused = busy.receive() instanceof Undeliverable;
      refusals = refused ? refusals + 1 : 0;
      if (refused) {
        busy.expect(Pong.class);
      }
    }
    other.send(route);
    other.expectNothing();
  }

  @Test
  void aCallerDoesNotUseUpTheRelayedLinksOfTheTicketThatItCalls() throws Exception {
    limits = limits.with("relayed-links-per-ticket=2");
    start();
    Ticket guest = stranger();
    Ticket service = invite("*");
    call(server, guest, server, service, 1);
    call(server, guest, server, service, 2);
    call(server, stranger(), server, service, 3);
  }

  @Test
  void oneTicketDoesNotUseUpTheRelayedLinksOfItsSitesServer() throws Exception {
    limits = limits.with("relayed-links-per-ticket=2");
    List<Rendezvous> servers = chain(2);
    Rendezvous hub = servers.getFirst();
    join(hub, "b");
    awaitReach(2, 1, servers);
    Ticket busy = stranger();
    call(server, busy, hub, invite("*"), 1);
    call(server, busy, hub, invite("*"), 2);
    call(server, stranger(), hub, invite("*"), 3);
  }

  /** Opens a relayed link to the node b, and sends a byte each way. */
  private void call(Rendezvous from, Ticket caller, Rendezvous to, Ticket called, int token)
      throws IOException {
    byte[] bytes = ByteBuffer.allocate(32).putInt(token).array();
    List<TestClient> ends = List.of(connect(from, caller), connect(to, called));
    ends.getFirst().send(new JoinRelay(bytes, Optional.of(name("b"))));
    ends.getLast().send(new JoinRelay(bytes, Optional.empty()));
    for (TestClient end : ends) {
      end.expect(RelayJoined.class);
      end.send(new Ping());
    }
    for (TestClient end : ends) {
      assertEquals(new Ping(), end.receive());
    }
  }
}
