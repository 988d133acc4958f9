package io.weft.rendezvous;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.weft.NodeName;
import io.weft.bootstrap.BootstrapMessage;
import io.weft.bootstrap.BootstrapMessage.Entry;
import io.weft.bootstrap.BootstrapMessage.ListNodes;
import io.weft.bootstrap.BootstrapMessage.NodeList;
import io.weft.bootstrap.BootstrapMessage.Ping;
import io.weft.bootstrap.BootstrapMessage.Pong;
import io.weft.bootstrap.BootstrapMessage.Refused;
import io.weft.bootstrap.BootstrapMessage.Registered;
import io.weft.bootstrap.BootstrapMessage.Route;
import io.weft.bootstrap.BootstrapMessage.Routed;
import io.weft.bootstrap.BootstrapMessage.Undeliverable;
import io.weft.trust.Ticket;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("system")
class NamesTest extends RendezvousFixture {
  @Test
  void aHolderThatAnswersKeepsItsName() throws IOException {
    start();
    TestClient holder = join("a");
    for (int round = 0; round < 2; round++) {
      TestClient newcomer = claim(invite("*"), "a");
      holder.expect(Ping.class);
      holder.send(new Pong());
      newcomer.expectRefusal("a.lyon is in use by a live node at 127.0.0.1:");
    }
    join("b").send(new Route(name("a"), new byte[1]));
    holder.expect(Routed.class);
  }

  @Test
  void aHolderThatMissesTheProbeLosesItsNameAndIsTold() throws IOException {
    probe = BRIEF;
    start();
    TestClient holder = join("a");
    TestClient newcomer = join("a");
    holder.expect(Ping.class);
    holder.expectRefusal("another node took the name a.lyon");
    join("b").send(new Route(name("a"), new byte[1]));
    newcomer.expect(Routed.class);
  }

  @Test
  void aProcessThatConnectsAnewNeedsNoProbe() throws IOException {
    start();
    Ticket ticket = invite("*");
    TestClient old = claim(ticket, "a");
    old.expect(Registered.class);

    claim(ticket, "a").expect(Registered.class);
    old.expectRefusal("connected anew");
  }

  @Test
  void aNodeThatHungUpHasDepartedAndOneThatFellSilentHasNot() throws Exception {
    silence = BRIEF;
    start();
    join("hasty").close();
    join("mute").expectRefusal("silent");
    await(() -> server.counters().nodes() == 0);

    TestClient asker = join("asker");
    asker.send(new Route(name("hasty"), new byte[1]));
    asker.send(new Route(name("mute"), new byte[1]));
    assertEquals(OptionalLong.of(7), asker.expect(Undeliverable.class).departed());
    assertEquals(OptionalLong.empty(), asker.expect(Undeliverable.class).departed());
  }

  @Test
  void aHolderThatDiesDuringTheProbeIsNotWaitedFor() throws IOException {
    start();
    TestClient holder = join("a");
    TestClient newcomer = claim(invite("*"), "a");
    holder.expect(Ping.class);
    holder.close();
    newcomer.expect(Registered.class);
  }

  @Test
  void aRestartedNodeGetsItsNameBackWithoutTheProbeRunningOut() throws IOException {
    start();
    for (int round = 0; round < 10; round++) {
      join("a").close();
    }
    assertEquals(0, server.counters().refusals());
  }

  @Test
  void concurrentClaimantsOfADyingHoldersNameHaveOneWinner() throws Exception {
    start();
    TestClient holder = join("a");
    BlockingQueue<BootstrapMessage> outcomes = new LinkedBlockingQueue<>();
    List<Future<?>> claimants = new ArrayList<>();
    for (int i = 0; i < 8; i++) {
      TestClient claimant = claim(invite("*"), "a");
      claimants.add(
          threads.submit(
              () -> {
                outcomes.add(claimant.receive());
                while (claimant.receive() instanceof Ping) {
                  claimant.send(new Pong());
                }
                return null;
              }));
    }
    holder.close();
    await(() -> outcomes.size() == claimants.size());
    assertEquals(1, outcomes.stream().filter(Registered.class::isInstance).count());
    assertEquals(7, outcomes.stream().filter(Refused.class::isInstance).count());
  }

  @Test
  void aLongListComesSortedInSeveralMessages() throws IOException {
    start();
    Ticket ticket = invite("*");
    List<NodeName> names = new ArrayList<>();
    for (int i = 0; i < 300; i++) {
      names.add(name("n".repeat(60) + (100 + i)));
      claim(ticket, names.getLast().name()).expect(Registered.class);
    }
    TestClient asker = join("asker");
    asker.send(new ListNodes(5, "N*.lyon"));
    NodeList first = asker.expect(NodeList.class);
    NodeList second = asker.expect(NodeList.class);
    assertEquals(List.of(false, true, 5L), List.of(first.last(), second.last(), second.request()));
    assertEquals(
        names,
        Stream.concat(first.entries().stream(), second.entries().stream())
            .map(Entry::name)
            .toList());
    asker.send(new ListNodes(6, "*.paris"));
    assertEquals(new NodeList(6, List.of(), true), asker.receive());
  }
}
