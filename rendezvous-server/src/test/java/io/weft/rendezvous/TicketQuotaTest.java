package io.weft.rendezvous;

import io.weft.bootstrap.BootstrapMessage.Registered;
import io.weft.trust.Ticket;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class TicketQuotaTest extends RendezvousFixture {
  @Test
  void aTicketAndThoseDerivedFromItShareTheirNodes() throws Exception {
    limits = limits.with("nodes-per-ticket=2");
    start();
    Ticket ticket = invite("*");
    Ticket child = derive(ticket);
    TestClient first = claim(ticket, "a");
    first.expect(Registered.class);
    claim(child, "b").expect(Registered.class);

    String origin = "ticket " + ticket.credential().id();
    claim(derive(child), "c").expectRefusal(origin);
    claim(ticket, "c").expectRefusal(naming("nodes-per-ticket", "2"));
    join("of-another-ticket").expectNothing();

    first.close();
    await(() -> server.counters().nodes() == 2);
    claim(child, "c").expect(Registered.class);
  }

  @Test
  void aNodeReplacesItsFrozenSelfAlthoughThereIsNoRoomForMore() throws IOException {
    nodes = 1;
    probe = Duration.ofMillis(100);
    limits = limits.with("nodes-per-ticket=1");
    start();
    Ticket ticket = invite("*");
    claim(ticket, "a").expect(Registered.class);

    TestClient successor = connect(ticket);
    successor.register(ticket, name("a"), 8, 0);
    successor.expect(Registered.class);
    claim(ticket, "b").expectRefusal(naming("nodes", "1"));
  }

  @Test
  void aRelayedLinkCountsOnceForEachTicketAtItsEnds() throws Exception {
    limits = limits.with("relayed-links-per-ticket=2");
    start();
    Ticket ticket = invite("*");
    Ticket other = invite("*");
    relay(ticket, derive(ticket), 1);
    relay(other, ticket, 2);

    offer(derive(ticket), 3).expectRefusal(naming("relayed-links-per-ticket", "2"));
    relay(other, other, 4);
    offer(other, 5).expectRefusal(naming("relayed-links-per-ticket", "2"));
  }

  @Test
  void aTokenThatIsUsedAgainTakesAnotherPlace() throws IOException {
    relayedLinks = 1;
    start();
    Ticket ticket = invite("*");
    relay(ticket, ticket, 1);

    offer(ticket, 1).expectRefusal(naming("relayed-links", "1"));
  }
}
