package io.weft.it.faults;

import static java.util.Objects.requireNonNull;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.internal.lifecycle.Resources;
import io.weft.lab.Flow;
import io.weft.lab.Lab;
import io.weft.lab.LabHost;
import io.weft.lab.LabSite;
import io.weft.lab.PacketCounter;
import io.weft.lab.SiteKind;
import io.weft.sites.LabGrid;
import io.weft.sites.LabNode;
import io.weft.sites.LabServer;
import io.weft.sites.LabTransfer;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/**
 * A lab of its own, with a transfer from behind one NAT to behind another, under the default rules.
 */
final class FaultScenario implements AutoCloseable {
  static final String STACK = "mux/resume/tls/";

  private static final Duration PACE = Duration.ofMillis(Long.getLong("weft.pace", 25));
  private static final Duration PATIENCE = Duration.ofSeconds(100);

  /** Starting JVMs keeps cores busy, and the labs that run already need their share. */
  private static final Semaphore STARTING = new Semaphore(1, true);

  enum Feature {
    /** The sites are black-holed from each other at the start. */
    RELAYED,
    /** The east prefers a second rendezvous, which is federated with the hub's. */
    TWO_SERVERS,
    /** The nodes wait 8 s for a path. */
    IMPATIENT
  }

  final Lab lab;
  final LabGrid grid;
  final LabNode west;
  final LabNode east;
  final LabTransfer transfer;

  /** By address. */
  final Map<String, LabServer> servers = new HashMap<>();

  private @Nullable PacketCounter blockade;

  static FaultScenario open(Feature... features) throws Exception {
    STARTING.acquire();
    Lab lab = null;
    try {
      lab = Lab.open();
      return new FaultScenario(lab, Set.of(features));
    } catch (Exception | AssertionError e) {
      Resources.closeQuietly(lab);
      throw e;
    } finally {
      STARTING.release();
    }
  }

  private FaultScenario(Lab lab, Set<Feature> features) throws Exception {
    this.lab = lab;
    grid = new LabGrid(lab);
    servers.put(lab.hub().address(), grid.server());
    LabSite westSite = lab.site("west", SiteKind.NAT);
    LabSite eastSite = lab.site("east", SiteKind.NAT);
    if (features.contains(Feature.TWO_SERVERS)) {
      LabHost cloud = lab.site("cloud", SiteKind.OPEN).host("server");
      String first = Lab.HUB + ":443";
      String second = cloud.address() + ":443";
      servers.put(cloud.address(), grid.addServer(cloud, 443, first));
      grid.setAddresses(westSite, first, second);
      grid.setAddresses(eastSite, second, first);
    }
    if (features.contains(Feature.RELAYED)) {
      blockade = lab.blackHole(westSite, eastSite);
    }
    String[] settings =
        features.contains(Feature.IMPATIENT)
            ? new String[] {"<resume patience='8s'/>"}
            : new String[0];
    LabHost far = eastSite.host("node");
    FutureTask<LabNode> starting = new FutureTask<>(() -> new LabNode(grid, far, settings));
    Thread.startVirtualThread(starting);
    west = new LabNode(grid, westSite.host("node"), settings);
    east = starting.get();
    awaitServers();
    transfer = new LabTransfer(west, east, PACE);
  }

  /** Waits until every server knows of the others, and of both nodes. */
  void awaitServers() throws IOException, InterruptedException {
    for (LabServer server : servers.values()) {
      server.awaitReach(servers.size(), 2);
    }
  }

  LabNode other(LabNode end) {
    return end.equals(west) ? east : west;
  }

  static LabSite site(LabNode end) {
    return requireNonNull(end.host().site());
  }

  /** Waits until the bytes flow, and returns the connection that brings them to that end. */
  Flow carrier(LabNode end) throws Exception {
    Flow flow = transfer.carrier(end);
    transfer.carrier(other(end));
    return flow;
  }

  /** Waits for the best path that there is now, and returns its connection at that end. */
  Flow settle(LabNode end) throws Exception {
    Deadline deadline = Deadline.after(PATIENCE);
    String wanted = STACK + (blockade == null ? "splice" : "relay");
    Set<String> remotes =
        blockade == null ? Set.of(site(other(end)).gateway().address()) : servers.keySet();
    while (true) {
      Flow flow = carrier(end);
      List<String> stacks = List.of(transfer.assembly(west), transfer.assembly(east));
      if (remotes.contains(flow.remote()) && stacks.equals(List.of(wanted, wanted))) {
        return flow;
      }
      assertFalse(
          deadline.expired(), "they stay on " + stacks + " and " + flow + ", and not on " + wanted);
      Thread.sleep(500);
    }
  }

  /** Opens the way between the sites, and waits until the bytes take it. */
  Flow direct(LabNode end) throws Exception {
    if (blockade != null) {
      blockade.close();
      blockade = null;
    }
    return settle(end);
  }

  /** Closes it, and waits until the bytes are relayed. */
  Flow relayed(LabNode end) throws Exception {
    if (blockade == null) {
      blockade = lab.blackHole(site(west), site(east));
    }
    return settle(end);
  }

  /**
   * Blocks the way between the sites, which is open, and checks that this drives the bytes off it.
   */
  void block(PacketCounter fresh, LabNode end) throws Exception {
    blockade = fresh;
    settle(end);
    assertTrue(fresh.packets() > 0, "nothing was dropped");
  }

  /** Checks that the bytes flow again, and no longer on that connection. */
  void assertLeft(Flow old, LabNode end) throws Exception {
    assertNotEquals(old.id(), carrier(end).id(), "the fault missed the connection");
  }

  /** Checks that new connections work too, and then the checksums. */
  void finish() throws IOException {
    west.exchange(east, 50_000);
    east.exchange(west, 50_000);
    transfer.finish();
  }

  @Override
  public void close() throws IOException {
    lab.close();
  }
}
