package io.weft.it.sites;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.it.NeedsRoot;
import io.weft.lab.Lab;
import io.weft.lab.LabSite;
import io.weft.lab.SiteKind;
import io.weft.rendezvous.Rendezvous;
import io.weft.sites.LabGrid;
import io.weft.sites.LabNode;
import io.weft.sites.LabServer;
import io.weft.sites.LabTransfer;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Compute nodes that know only their site's server, which gets out by SSH or by a proxy. */
@NeedsRoot
class SiteServersTest {
  private static final int BYTES = 2 << 20;
  private static final String HUB = Lab.HUB + ":443";

  private static void assertRelayed(LabNode from, LabNode to, List<LabServer> way)
      throws IOException {
    Map<LabServer, Long> before = new HashMap<>();
    for (LabServer server : way) {
      before.put(server, server.counters().relayedBytes());
    }
    String assembly = from.exchange(to, BYTES);
    assertTrue(assembly.endsWith("tls/relay"), assembly);
    for (LabServer server : way) {
      assertTrue(
          server.counters().relayedBytes() - before.get(server) >= 2 * BYTES, server::toString);
    }
  }

  @Test
  void twoSitesTalkAcrossThreeServersAndASitesOwnTrafficStaysThere() throws Exception {
    try (Lab lab = Lab.open()) {
      LabGrid grid = new LabGrid(lab);
      LabServer hub = grid.server();
      LabSite lyon = lab.site("lyon", SiteKind.SSH_ONLY);
      LabSite paris = lab.site("paris", SiteKind.HTTP_ONLY);
      LabServer inLyon = grid.addSiteServer(lyon.host("login"), HUB);
      LabServer inParis = grid.addSiteServer(paris.host("login"), HUB);
      LabNode solver = new LabNode(grid, lyon.host("solver"));
      LabNode mesher = new LabNode(grid, lyon.host("mesher"));
      LabNode store = new LabNode(grid, paris.host("store"));
      inLyon.awaitReach(3, 3);

      assertEquals(1, solver.tries(mesher, "tls/relay", 1, Duration.ofSeconds(30)), solver::log);
      assertEquals("tls/tcp", solver.exchange(mesher, BYTES));
      // If tcp takes over a second, the control channel tries the relay too, so links may be two.
      Rendezvous.Counters local = inLyon.counters();
      assertTrue(local.relayedLinks() >= 1, local::toString);
      assertTrue(local.relayedBytes() > 0 && local.relayedBytes() < BYTES, local::toString);
      assertEquals(new Rendezvous.Counters(0, 0, 0, 0, 0), hub.counters());

      assertRelayed(solver, store, List.of(inLyon, hub, inParis));

      LabTransfer transfer = new LabTransfer(solver, store, Duration.ofMillis(10));
      hub.kill();
      inLyon.awaitReach(1, 2);
      assertEquals(1, mesher.tries(solver, "tls/relay", 1, Duration.ofSeconds(30)), mesher::log);
      String failure = assertThrows(IOException.class, () -> mesher.echo(store)).getMessage();
      assertTrue(failure.contains("the link to the rendezvous at " + HUB + " is down"), failure);

      hub.restart();
      inLyon.awaitReach(3, 3);
      inParis.awaitReach(3, 3);
      assertRelayed(store, mesher, List.of(inParis, hub, inLyon));
      transfer.finish();
    }
  }
}
