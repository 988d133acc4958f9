package io.weft.rendezvous;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.bootstrap.BootstrapMessage.JoinRelay;
import io.weft.bootstrap.BootstrapMessage.RelayJoined;
import io.weft.support.link.BlockingLink;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Relayed links between two sites' servers, which both dial a hub. */
@Tag("system")
class RelayHopsTest extends FederationFixture {
  private Rendezvous lyon;
  private Rendezvous hub;
  private Rendezvous paris;
  private TestDialer fromLyon;
  private TestDialer fromParis;
  private TestClient a;
  private TestClient b;

  private void federate() throws Exception {
    lyon = newServer();
    hub = newServer();
    paris = newServer();
    fromLyon = link(lyon, hub);
    fromParis = link(paris, hub);
    a = join(lyon, "a.lyon");
    b = join(paris, "b.paris");
    awaitReach(3, 2, List.of(lyon, hub, paris));
  }

  private TestClient call(String node) throws IOException {
    TestClient caller = connect(lyon, invite("*"));
    caller.send(new JoinRelay(new byte[32], Optional.of(name(node))));
    return caller;
  }

  private List<BlockingLink> answer(TestClient caller) throws IOException {
    TestClient callee = connect(paris, ticketFor("b.paris"));
    callee.send(new JoinRelay(new byte[32], Optional.empty()));
    callee.expect(RelayJoined.class);
    caller.expect(RelayJoined.class);
    return List.of(caller.link, callee.link);
  }

  @Test
  void eachHopIsAConnectionOfItsOwnAndAHalfCloseCrossesThemAll() throws Exception {
    federate();
    List<BlockingLink> ends = answer(call("b.paris"));
    byte[] request = RelayingTest.random(3 << 20);
    Future<byte[]> received = threads.submit(() -> RelayingTest.readAll(ends.getLast()));
    ends.getFirst().write(ByteBuffer.wrap(request), TestClient.soon());
    ends.getFirst().closeWrite(TestClient.soon(), BlockingLink.NO_TIMEOUT);
    assertArrayEquals(request, received.get());

    ends.getLast().write(ByteBuffer.wrap(RelayingTest.random(1000)), TestClient.soon());
    ends.getLast().finish();
    assertArrayEquals(RelayingTest.random(1000), RelayingTest.readAll(ends.getFirst()));
    for (Rendezvous each : List.of(lyon, hub, paris)) {
      assertEquals(1, each.counters().relayedLinks());
      assertTrue(each.counters().relayedBytes() >= request.length + 1000);
    }
    assertEquals(List.of(2, 2), List.of(fromLyon.dials(), fromParis.dials()));
  }

  @Test
  void aStalledLinkHoldsUpNoMessageAndTheLossOfTheHubIsNoCleanEnd() throws Exception {
    federate();
    List<BlockingLink> ends = answer(call("b.paris"));
    RelayingTest.fill(ends.getFirst());
    assertArrives(a, "b.paris", b);

    hub.close();
    ends.forEach(end -> assertBreaks(() -> RelayingTest.readAll(end)));
  }

  @Test
  void theCallerWaitsForANodeThatIsBetweenServers() throws Exception {
    federate();
    TestClient caller = call("late.paris");
    join(paris, "late.paris");
    answer(caller);
  }

  @Test
  void aServerThatCannotCallBackSaysWhy() throws Exception {
    federate();
    fromParis.block();
    call("b.paris").expectRefusal("it cannot call back: the network is down");
  }

  @Test
  void theRefusalOfTheLastServerReachesTheCaller() throws Exception {
    relayWait = BRIEF;
    federate();
    call("b.paris").expectRefusal("did not reach the relay");
    assertEquals(1, paris.counters().refusals());
  }
}
