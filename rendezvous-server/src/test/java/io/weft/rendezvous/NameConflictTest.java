package io.weft.rendezvous;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.weft.bootstrap.BootstrapMessage.Ping;
import io.weft.bootstrap.BootstrapMessage.Pong;
import io.weft.bootstrap.BootstrapMessage.Registered;
import io.weft.trust.Ticket;
import java.util.List;
import java.util.OptionalLong;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** One name, one live node, whichever servers are asked. */
@Tag("system")
class NameConflictTest extends FederationFixture {
  private static final String ELSEWHERE = "in use by a live node at 127.0.0.1";

  @Test
  void aSecondLiveProcessIsRefused() throws Exception {
    List<Rendezvous> servers = chain(3);
    TestClient holder = join(servers.getFirst(), "a");
    awaitReach(3, 1, servers);

    TestClient second = claim(servers.getLast(), invite("*"), "a", 0);
    holder.expect(Ping.class);
    holder.send(new Pong());
    second.expectRefusal(ELSEWHERE);
    holder.expectNothing();
  }

  @Test
  void aHolderThatDoesNotAnswerLosesItsName() throws Exception {
    probe = BRIEF;
    List<Rendezvous> servers = chain(2);
    TestClient frozen = join(servers.getFirst(), "a");
    TestClient b = join(servers.getFirst(), "b");
    awaitReach(2, 2, servers);

    TestClient newcomer = join(servers.getLast(), "a");
    frozen.expect(Ping.class);
    frozen.expectRefusal("another node took the name");
    assertArrives(newcomer, "b", b);
    assertArrives(b, "a", newcomer);
  }

  @Test
  void aProcessThatFailsOverHasItsNameAtOnce() throws Exception {
    List<Rendezvous> servers = chain(2);
    Ticket ticket = invite("*");
    TestClient old = claim(servers.getFirst(), ticket, "a", 0);
    old.expect(Registered.class);
    TestClient b = join(servers.getFirst(), "b");
    awaitReach(2, 2, servers);

    TestClient moved = claim(servers.getLast(), ticket, "a", 1);
    moved.expect(Registered.class);
    assertArrives(moved, "b", b);
    assertArrives(b, "a", moved);
    old.expectRefusal("moved to another rendezvous");
  }

  @Test
  void aDelayedRegistrationDoesNotReplaceTheProcesssLaterOne() throws Exception {
    Rendezvous only = newServer();
    Ticket ticket = invite("*");
    TestClient later = claim(only, ticket, "a", 2);
    later.expect(Registered.class);

    claim(only, ticket, "a", 1).expectRefusal("connected anew");
    later.expectNothing();
  }

  @Test
  void aHealedPartitionLeavesTheEarlierHolderOfEachNameIfItLives() throws Exception {
    probe = BRIEF.multipliedBy(2);
    List<Rendezvous> servers = List.of(newServer(), newServer());
    TestClient early = join(servers.getFirst(), "a");
    TestClient frozen = join(servers.getLast(), "b");
    Thread.sleep(2);
    TestClient late = join(servers.getLast(), "a");
    TestClient heir = join(servers.getFirst(), "b");

    link(servers.getFirst(), servers.getLast());
    early.expect(Ping.class);
    early.send(new Pong());
    late.expectRefusal(ELSEWHERE);
    frozen.expect(Ping.class);
    frozen.expectRefusal("another node took the name");
    awaitReach(2, 2, servers);
    assertArrives(early, "b", heir);
  }

  @Test
  void aDepartureIsKnownAtOtherServersAndTheLossOfAServerOrLinkIsNone() throws Exception {
    List<Rendezvous> servers = List.of(newServer(), newServer(), newServer(), newServer());
    Rendezvous home = servers.getFirst();
    link(servers.get(1), home);
    link(servers.get(2), home);
    TestDialer dialer = link(servers.get(3), home);
    TestClient asker = join(home, "asker");
    TestClient hasty = join(servers.get(1), "hasty");
    join(servers.get(2), "orphan");
    join(servers.get(3), "remote");
    awaitReach(4, 4, servers);

    hasty.close();
    servers.get(2).close();
    dialer.cut();
    awaitReach(2, 1, List.of(home));
    assertEquals(OptionalLong.of(7), assertBounces(asker, "hasty").departed());
    assertEquals(OptionalLong.empty(), assertBounces(asker, "orphan").departed());
    assertEquals(OptionalLong.empty(), assertBounces(asker, "remote").departed());
  }

  @Test
  void aProcessThatLeftOneServerForAnotherHasNotDepartedWhenThatDies() throws Exception {
    List<Rendezvous> servers = chain(2);
    Ticket ticket = invite("*");
    TestClient asker = join(servers.getFirst(), "asker");
    TestClient first = claim(servers.getFirst(), ticket, "a", 0);
    first.expect(Registered.class);
    first.close();
    awaitReach(2, 1, servers);
    claim(servers.getLast(), ticket, "a", 1).expect(Registered.class);
    awaitReach(2, 2, servers);

    servers.getLast().close();
    awaitReach(1, 1, List.of(servers.getFirst()));
    assertEquals(OptionalLong.empty(), assertBounces(asker, "a").departed());

    Rendezvous latecomer = newServer();
    link(latecomer, servers.getFirst());
    awaitReach(2, 1, List.of(latecomer));
    assertEquals(OptionalLong.empty(), assertBounces(join(latecomer, "b"), "a").departed());
  }
}
