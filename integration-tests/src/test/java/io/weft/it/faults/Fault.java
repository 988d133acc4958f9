package io.weft.it.faults;

import static java.util.Objects.requireNonNull;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.lab.Flow;
import io.weft.lab.LabSite;
import io.weft.sites.LabNode;
import io.weft.sites.LabServer;
import java.time.Duration;

/**
 * What a transfer survives. Each fault first gets the bytes onto a path that it can hit, and
 * afterwards shows that it did hit them, and that they flow again.
 */
enum Fault {
  CONNTRACK_FLUSHED,
  PUBLIC_ADDRESS_CHANGED,
  DIRECT_PATH_BLACK_HOLED,
  LARGE_PACKETS_DROPPED,
  RENDEZVOUS_RESTARTED,
  ONE_OF_TWO_SERVERS_KILLED,
  PEER_PAUSED,
  CONNECTIONS_RESET;

  private static final Duration PAUSE = Duration.ofSeconds(10);

  /** Strikes at one end, or at its site or its server. Returns how long the bytes stood still. */
  Duration strike(FaultScenario scene, LabNode end) throws Exception {
    Flow carrier =
        switch (this) {
          case DIRECT_PATH_BLACK_HOLED, LARGE_PACKETS_DROPPED -> scene.direct(end);
          case RENDEZVOUS_RESTARTED, ONE_OF_TWO_SERVERS_KILLED -> scene.relayed(end);
          default -> scene.carrier(end);
        };
    scene.transfer.longestGap();
    LabSite near = FaultScenario.site(end);
    LabSite far = FaultScenario.site(scene.other(end));
    switch (this) {
      case CONNTRACK_FLUSHED -> near.flushConntrack();
      case PUBLIC_ADDRESS_CHANGED -> near.changePublicAddress();
      case DIRECT_PATH_BLACK_HOLED -> scene.block(scene.lab.blackHole(near, far), end);
      case LARGE_PACKETS_DROPPED -> scene.block(scene.lab.dropLargePackets(near, far), end);
      case RENDEZVOUS_RESTARTED -> restartAll(scene);
      case ONE_OF_TWO_SERVERS_KILLED -> killOne(scene, end, carrier.remote());
      case CONNECTIONS_RESET -> end.host().resetFlowsTo(carrier.remote());
      case PEER_PAUSED -> {
        return pause(scene, end);
      }
    }
    scene.assertLeft(carrier, end);
    return scene.transfer.longestGap();
  }

  private static void restartAll(FaultScenario scene) throws Exception {
    scene.servers.values().forEach(LabServer::kill);
    for (LabServer server : scene.servers.values()) {
      server.restart();
    }
    scene.awaitServers();
  }

  private static void killOne(FaultScenario scene, LabNode end, String address) throws Exception {
    LabServer victim = requireNonNull(scene.servers.get(address));
    assertTrue(victim.counters().relayedBytes() > 0);
    victim.kill();
    assertNotEquals(address, scene.settle(end).remote());
    victim.restart();
    scene.awaitServers();
  }

  private static Duration pause(FaultScenario scene, LabNode end) throws Exception {
    end.process().pause();
    Thread.sleep(PAUSE);
    end.process().wake();
    scene.carrier(end);
    Duration gap = scene.transfer.longestGap();
    assertTrue(gap.compareTo(PAUSE) >= 0, "the bytes stopped for only " + gap);
    return gap;
  }
}
