package io.weft.rendezvous;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.ConfigException;
import io.weft.authority.Authority;
import io.weft.bootstrap.BootstrapMessage.Registered;
import io.weft.bootstrap.BootstrapMessage.Route;
import io.weft.internal.framing.FrameReader;
import io.weft.internal.text.Text;
import io.weft.support.wire.FieldWriter;
import io.weft.trust.Ticket;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import javax.net.ssl.SSLException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

@Tag("system")
class AdmissionTest extends RendezvousFixture {
  @Test
  void aNodeLearnsWhereItIsSeen() throws IOException {
    start();
    TestClient node = claim(invite("a"), "a");
    assertEquals(node.localAddress, node.expect(Registered.class).observed());
    assertEquals(new Rendezvous.Counters(1, 0, 0, 0, 0), server.counters());
  }

  @Test
  void aClientRefusesTheRendezvousOfAnotherGrid() throws IOException {
    start();
    Ticket foreign = Authority.create(UNUSED).invite("lyon", "*", NEVER, List.of());
    String message = assertThrows(SSLException.class, () -> connect(foreign)).getMessage();
    assertTrue(message.contains("another grid"), message);
  }

  @Test
  void theServerItselfRefusesAChainOfAnotherGrid() throws Exception {
    start();
    claim(trustingThisGrid(invite("*")), "ours").expect(Registered.class);
    Ticket foreign = Authority.create(UNUSED).invite("lyon", "*", NEVER, List.of());
    // In TLS 1.3 the client finishes its handshake before the server has judged it.
    TestClient client = connect(trustingThisGrid(foreign));
    String message = assertThrows(IOException.class, client::receive).getMessage();
    assertTrue(message.contains("certificate_unknown"), message);
    await(() -> server.counters().refusals() == 1);
    assertEquals(1, server.counters().nodes());
  }

  /** Returns the chain and key of {@code ticket} with the root of the test's own grid. */
  private static Ticket trustingThisGrid(Ticket ticket) throws Exception {
    return Ticket.of(
        UNUSED, GRID.rendezvousTicket().authorities(), ticket.credential().chain(), ticket.key());
  }

  @Test
  void aTicketCannotClaimAnotherSiteNameOrRole() throws IOException {
    start();
    claim(invite("job-*"), "job-1.paris").expectRefusal("only job-*.lyon");
    claim(invite("job-*"), "db").expectRefusal("only job-*.lyon");
    claim(GRID.rendezvousTicket(), "a").expectRefusal("ticket of a rendezvous");
    assertEquals(new Rendezvous.Counters(0, 0, 0, 0, 3), server.counters());
  }

  @Test
  void aNodesTicketCannotStartARendezvous() {
    assertThrows(ConfigException.class, () -> Rendezvous.start(invite("*"), ANY_PORT));
  }

  @Test
  void anotherVersionIsRefusedWithBothNumbers() throws IOException {
    start();
    TestClient client = connect(invite("*"));
    client.link.write(
        FrameReader.frame(new FieldWriter(1).number(1, 1).toBytes()), TestClient.soon());
    client.expectRefusal("version 1 of the bootstrap protocol and the rendezvous 3");
  }

  @Test
  void nothingIsRoutedBeforeRegistering() throws IOException {
    start();
    TestClient target = join("a");
    TestClient client = connect(invite("*"));
    client.send(new Route(name("a"), new byte[1]));
    client.expectRefusal("must register");
    assertEquals(0, server.counters().routedMessages());
    target.expectNothing();
  }

  @Test
  void aFullRendezvousRefusesUntilANodeLeaves() throws Exception {
    nodes = 1;
    start();
    TestClient first = join("a");
    claim(invite("*"), "b").expectRefusal(naming("nodes", "1"));
    first.close();
    await(() -> server.counters().nodes() == 0);
    join("b").expectNothing();
  }

  @Test
  void aSilentNodeIsDropped() throws IOException {
    silence = BRIEF;
    start();
    join("a").expectRefusal(naming("silence-time", "1000ms"));
    assertEquals(0, server.counters().nodes());
  }

  @Test
  void aNodeIsDroppedWhenItsTicketExpiresAndCannotReturn() throws IOException {
    start();
    join("warm-up").close();
    Ticket brief = GRID.invite("lyon", "*", Duration.ofSeconds(6), List.of());
    TestClient node = claim(brief, "a");
    node.expect(Registered.class);
    node.expectRefusal("the ticket expired at " + brief.credential().expires());
    assertBreaks(connect(brief)::receive);
  }

  @Test
  void aNewRendezvousTakesTheSamePortAtOnce() throws Exception {
    start();
    for (int round = 0; round < 5; round++) {
      TestClient node = join("a");
      claim(invite("x"), "y").expectRefusal("does not allow");
      server.close();
      server.awaitClosed();
      server = own(Rendezvous.start(GRID.rendezvousTicket(), server.address()));
      assertBreaks(node::receive);
    }
  }

  @Test
  void aPortInUseIsNamed() throws IOException {
    start();
    Executable second = () -> Rendezvous.start(GRID.rendezvousTicket(), server.address());
    String message = assertThrows(IOException.class, second).getMessage();
    assertTrue(message.contains("cannot listen on " + Text.hostPort(server.address())), message);
  }
}
