package io.weft.it.faults;

import static io.weft.it.faults.FaultScenario.Feature.IMPATIENT;
import static io.weft.it.faults.FaultScenario.Feature.RELAYED;
import static io.weft.it.faults.FaultScenario.Feature.TWO_SERVERS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.it.NeedsRoot;
import io.weft.lab.Flow;
import io.weft.lab.LabSite;
import io.weft.lab.SiteKind;
import io.weft.sites.LabNode;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.Timeout;

/**
 * Transfers while the network, the servers or the peer fail. The cases mostly wait, so all run side
 * by side, each in its own lab. {@code -Dweft.soak=100} runs that many random faults instead, and
 * {@code -Dweft.case=REGEX} only the cases whose names have that.
 */
@NeedsRoot
@Timeout(900)
class SurvivalTest {
  private static final int FAULTS_PER_MIX = 10;

  private interface Script {
    void play(FaultScenario scene) throws Exception;
  }

  private final ExecutorService labs = Executors.newVirtualThreadPerTaskExecutor();
  private final List<DynamicTest> cases = new ArrayList<>();

  @AfterEach
  void closeTheLabs() {
    labs.shutdownNow();
    labs.close();
  }

  @TestFactory
  List<DynamicTest> aTransfer() {
    int soak = Integer.getInteger("weft.soak", 0);
    long firstSeed = Long.getLong("weft.seed", 1);
    for (int i = 0; i < Math.max(1, Math.ceilDiv(soak, FAULTS_PER_MIX)); i++) {
      long seed = firstSeed + i;
      start("survives the mix of seed " + seed, scene -> mix(scene, seed), TWO_SERVERS);
    }
    if (soak > 0) {
      return cases;
    }
    start("leaves the relay for a path that opens later", SurvivalTest::upgrade, RELAYED);
    start("fails with the reason when no path is left", SurvivalTest::noPath, IMPATIENT);
    start("fails when its acceptor is killed", scene -> kill(scene, scene.east));
    start("fails when its relayed initiator is killed", scene -> kill(scene, scene.west), RELAYED);
    start("keeps its path while idle behind a forgetful NAT", SurvivalTest::idle);
    start("follows a laptop to another network", SurvivalTest::roam);
    survives(Fault.PEER_PAUSED);
    survives(Fault.ONE_OF_TWO_SERVERS_KILLED, RELAYED, TWO_SERVERS);
    survives(Fault.RENDEZVOUS_RESTARTED, RELAYED);
    survives(Fault.CONNTRACK_FLUSHED);
    survives(Fault.PUBLIC_ADDRESS_CHANGED);
    survives(Fault.DIRECT_PATH_BLACK_HOLED);
    start("survives LARGE_PACKETS_DROPPED, and so does its control channel", SurvivalTest::narrow);
    return cases;
  }

  private void survives(Fault fault, FaultScenario.Feature... features) {
    start(
        "survives " + fault,
        scene -> {
          fault.strike(scene, scene.east);
          scene.finish();
        },
        features);
  }

  private void start(String name, Script script, FaultScenario.Feature... features) {
    if (!Pattern.compile(System.getProperty("weft.case", "")).matcher(name).find()) {
      return;
    }
    Future<?> outcome =
        labs.submit(
            () -> {
              try (FaultScenario scene = FaultScenario.open(features)) {
                try {
                  scene.settle(scene.west);
                  script.play(scene);
                } catch (Exception | AssertionError e) {
                  throw new AssertionError(
                      "%s: %s%n-- west%n%s-- east%n%s"
                          .formatted(name, e, scene.west.log(), scene.east.log()),
                      e);
                }
              }
              return null;
            });
    cases.add(DynamicTest.dynamicTest(name, outcome::get));
  }

  /** Deals every fault once and some twice, each to a random end. */
  private static void mix(FaultScenario scene, long seed) throws Exception {
    Random random = new Random(seed);
    List<Fault> faults = new ArrayList<>(List.of(Fault.values()));
    while (faults.size() < FAULTS_PER_MIX) {
      faults.add(faults.get(random.nextInt(faults.size())));
    }
    Collections.shuffle(faults, random);
    for (Fault fault : faults) {
      LabNode end = random.nextBoolean() ? scene.west : scene.east;
      Duration gap = fault.strike(scene, end);
      System.out.printf(
          "mix %d: %s at %s; longest gap %d ms; now on %s%n",
          seed, fault, end, gap.toMillis(), scene.transfer.assembly(end));
    }
    scene.finish();
  }

  private static void upgrade(FaultScenario scene) throws Exception {
    assertReported(scene, "relay");
    assertTrue(scene.grid.counters().relayedBytes() > 0);

    scene.direct(scene.west);

    assertReported(scene, "splice");
    // The control channel follows, and so do the last bytes of the links that lost.
    Deadline deadline = Deadline.after(Duration.ofSeconds(30));
    while (!scene.west.settled(scene.east).controlAssembly().equals("tls/splice")) {
      assertFalse(deadline.expired(), "the control channel stays on the relay");
      Thread.sleep(200);
      scene.west.echo(scene.east);
    }
    long before;
    do {
      before = scene.grid.counters().relayedBytes();
      Thread.sleep(500);
    } while (before != scene.grid.counters().relayedBytes() && !deadline.expired());
    Thread.sleep(2000); // two heartbeats
    scene.carrier(scene.west);
    assertEquals(before, scene.grid.counters().relayedBytes());
    scene.finish();
  }

  /** Checks what a ping and {@code explain} say at the node that has the transfer. */
  private static void assertReported(FaultScenario scene, String driver) throws IOException {
    assertEquals(FaultScenario.STACK + driver, scene.west.explain(scene.east));
    assertEquals(FaultScenario.STACK + driver, scene.west.echo(scene.east).assembly());
  }

  private static void narrow(FaultScenario scene) throws Exception {
    Fault.LARGE_PACKETS_DROPPED.strike(scene, scene.east);
    // A handshake fits through, so only the proof keeps the next control channel off that path.
    scene.west.host().resetFlowsTo(FaultScenario.site(scene.east).gateway().address());
    scene.west.echo(scene.east);
    assertEquals("tls/relay", scene.west.settled(scene.east).controlAssembly());
    scene.finish();
  }

  private static void noPath(FaultScenario scene) throws Exception {
    FaultScenario.site(scene.east).gateway().shell("ip link set wan down");
    for (LabNode end : List.of(scene.west, scene.east)) {
      String reason = scene.transfer.awaitFailure(end);
      assertTrue(reason.contains("out of reach for 8 s"), reason);
    }
  }

  private static void kill(FaultScenario scene, LabNode victim) throws Exception {
    victim.process().close();
    String reason = scene.transfer.awaitFailure(scene.other(victim));
    assertTrue(reason.contains(victim + " has gone"), reason);
  }

  private static void idle(FaultScenario scene) throws Exception {
    Flow carrier = scene.carrier(scene.west);
    int flows = tracked(scene);
    FaultScenario.site(scene.west).forgetIdleAfter(5);
    // Each connection gets the new timeout with its next packet.
    scene.west.explain(scene.east);
    scene.transfer.hold(true);
    Thread.sleep(8000);
    assertTrue(tracked(scene) < flows, "the NAT forgot no connection");
    scene.transfer.hold(false);
    assertEquals(carrier.id(), scene.carrier(scene.west).id());
    scene.finish();
  }

  private static int tracked(FaultScenario scene) throws IOException {
    return (int)
        FaultScenario.site(scene.west)
            .gateway()
            .shell("conntrack -L -p tcp --state ESTABLISHED")
            .lines()
            .count();
  }

  private static void roam(FaultScenario scene) throws Exception {
    Flow carrier = scene.carrier(scene.east);
    LabSite cafe = scene.lab.site("cafe", SiteKind.FIREWALL);
    scene.west.host().moveTo(cafe);
    scene.assertLeft(carrier, scene.east);
    scene.finish();
  }
}
