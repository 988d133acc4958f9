package io.weft.it.sites;

import static org.junit.jupiter.api.Assertions.assertAll;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.it.NeedsRoot;
import io.weft.lab.Lab;
import io.weft.lab.LabHost;
import io.weft.lab.LabSite;
import io.weft.lab.PacketCounter;
import io.weft.lab.SiteKind;
import io.weft.rendezvous.Rendezvous;
import io.weft.sites.LabGrid;
import io.weft.sites.LabNode;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Predicate;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.Timeout;

/**
 * Every kind of site in the west connects to every kind in the east. The pairs that avoid the relay
 * go first, since the heartbeats of a relayed control channel move the relay's counters.
 */
@NeedsRoot
@Timeout(300)
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class MatrixTest {
  private static final int BYTES = 200_000;
  private static final Duration QUIET = Duration.ofMillis(300);
  private static final String LAN = "ip daddr 192.168.1.0/24 ip daddr != 192.168.1.1";
  private static final String NOBODYS = "ip daddr { 100.64.0.0/10, 169.254.0.0/16 }";
  private static final String LINK_LOCAL = "ip6 daddr fe80::/10 meta l4proto tcp";

  private record Pair(LabNode from, LabNode to, String assembly, String control) {
    Pair(LabNode from, LabNode to, String driver) {
      this(from, to, "mux/resume/tls/" + driver, "tls/" + driver);
    }

    boolean relayed() {
      return control.equals("tls/relay");
    }
  }

  private record Relayed(long links, long bytes) {}

  private Lab lab;
  private LabGrid grid;
  private final List<Pair> pairs = new ArrayList<>();
  private final Map<LabHost, PacketCounter> strays = new LinkedHashMap<>();

  @BeforeAll
  @Timeout(300)
  void buildTheLab() throws Exception {
    lab = Lab.open(Duration.ofMillis(2));
    grid = new LabGrid(lab);
    try (ExecutorService two = Executors.newFixedThreadPool(2)) {
      Map<SiteKind, Future<LabNode>> west = new EnumMap<>(SiteKind.class);
      Map<SiteKind, Future<LabNode>> east = new EnumMap<>(SiteKind.class);
      for (SiteKind kind : SiteKind.values()) {
        LabHost caller = lonelyHost("west", kind, 71);
        LabHost called = lonelyHost("east", kind, 72);
        west.put(kind, two.submit(() -> new LabNode(grid, caller)));
        east.put(kind, two.submit(() -> new LabNode(grid, called)));
      }
      List<Matrix.Cell> cells = new ArrayList<>(Matrix.read());
      cells.add(new Matrix.Cell(SiteKind.OPEN_IPV6, SiteKind.OPEN_IPV6, "tcp"));
      for (Matrix.Cell cell : cells) {
        pairs.add(new Pair(west.get(cell.from()).get(), east.get(cell.to()).get(), cell.driver()));
      }
    }
    LabSite office = lab.site("office", SiteKind.NAT);
    pairs.add(
        new Pair(
            new LabNode(grid, office.host("a")),
            new LabNode(grid, office.host("b")),
            "tls/tcp",
            "tls/tcp"));
  }

  /** Makes a site whose one host also has a private and a link-local address to tempt peers. */
  private LabHost lonelyHost(String side, SiteKind kind, int number) throws IOException {
    LabSite site =
        lab.site(side + "-" + kind.name().toLowerCase(Locale.ROOT).replace('_', '-'), kind);
    LabHost host = site.host("node");
    if (kind != SiteKind.OPEN_IPV6) {
      host.shell(
          "ip addr add 192.168.1.$1 dev eth0; ip addr add 169.254.0.$1/16 dev eth0", "" + number);
    }
    strays.put(host, host.countSent(LAN, NOBODYS, LINK_LOCAL));
    // What a proxy or a login node dials on the host's behalf.
    String dials = " tcp flags & (syn | ack) == syn";
    strays.put(site.gateway(), site.gateway().countSent(LAN + dials, NOBODYS + dials, LINK_LOCAL));
    return host;
  }

  @AfterAll
  void closeTheLab() throws IOException {
    lab.close();
  }

  @Test
  @Order(1)
  void pairsWithAPathOfTheirOwnLeaveTheRelayAlone() throws Exception {
    List<Pair> direct = settle(Predicate.not(Pair::relayed));
    // Relayed links that lost their race may still be closing.
    Relayed before;
    do {
      before = relayed();
      Thread.sleep(QUIET);
    } while (!before.equals(relayed()));

    for (Pair pair : direct) {
      assertEquals(pair.assembly, pair.from.exchange(pair.to, BYTES), pair::toString);
      assertEquals(before, relayed(), pair::toString);
    }
  }

  @Test
  @Order(2)
  void theOtherPairsMeetOnTheRelay() throws Exception {
    for (Pair pair : settle(Pair::relayed)) {
      long before = relayed().bytes;
      assertEquals(pair.assembly, pair.from.exchange(pair.to, BYTES), pair::toString);
      assertTrue(relayed().bytes - before > BYTES, pair::toString);
    }
  }

  @Test
  @Order(3)
  void nobodyDialledAnotherSitesPrivateOrALinkLocalAddress() throws IOException {
    for (Map.Entry<LabHost, PacketCounter> entry : strays.entrySet()) {
      LabHost host = entry.getKey();
      assertEquals(0, entry.getValue().packets(), () -> host + " of " + host.site());
    }
    // The counters would have seen it.
    LabHost host = strays.keySet().iterator().next();
    host.shell("curl -qs -m 0.2 http://192.168.1.72 || true");
    assertTrue(strays.get(host).packets() > 0);
  }

  /** Connects one pair at a time, lets their races run on together, and checks the choices. */
  private List<Pair> settle(Predicate<Pair> which) throws IOException {
    List<Pair> chosen = pairs.stream().filter(which).toList();
    for (Pair pair : chosen) {
      pair.from.echo(pair.to);
    }
    assertAll(
        chosen.stream()
            .map(
                pair ->
                    () ->
                        assertEquals(
                            new LabNode.Settled(pair.assembly, pair.control),
                            pair.from.settled(pair.to),
                            pair::toString)));
    return chosen;
  }

  private Relayed relayed() throws IOException {
    Rendezvous.Counters counters = grid.counters();
    return new Relayed(counters.relayedLinks(), counters.relayedBytes());
  }
}
