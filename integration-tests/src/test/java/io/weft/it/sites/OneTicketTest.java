package io.weft.it.sites;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.it.NeedsRoot;
import io.weft.lab.Lab;
import io.weft.lab.LabHost;
import io.weft.lab.LabSite;
import io.weft.lab.PacketCounter;
import io.weft.lab.SiteKind;
import io.weft.sites.LabGrid;
import io.weft.sites.LabNode;
import io.weft.sites.LabTransfer;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.Timeout;

/** All hosts have one ticket, so only the network between them can decide their stack. */
@NeedsRoot
@Timeout(180)
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class OneTicketTest {
  private static final String RESUMING = "mux/resume/tls/";
  private static final Duration LIMIT = Duration.ofSeconds(30);

  private Lab lab;
  private LabGrid grid;

  @BeforeAll
  void startTheGrid() throws IOException {
    lab = Lab.open(Duration.ofMillis(2));
    grid = new LabGrid(lab);
    grid.useOneTicket("me");
  }

  @AfterAll
  void closeTheLab() throws IOException {
    lab.close();
  }

  /** Starts a node that would accept plain {@code tcp} from its site, if the network allowed it. */
  private LabNode trusting(LabHost host) throws IOException {
    return LabNode.withRules(grid, host, "<rule peer='?*' use='auto tcp'/>");
  }

  private static void assertSettlesOn(String assembly, LabNode from, LabNode to)
      throws IOException {
    from.echo(to);
    from.settled(to);
    assertEquals(assembly, from.exchange(to, 100_000));
  }

  /** Checks the first stream of a pair, and breaks the TCP connection that carries it. */
  private static LabTransfer assertSurvivesAReset(LabNode from, LabNode to) throws Exception {
    LabTransfer transfer = new LabTransfer(from, to, Duration.ofMillis(5));
    assertTrue(transfer.assembly(from).startsWith(RESUMING), transfer.assembly(from));
    transfer.carrier(to);
    to.host().shell("ss -HKtn state established");
    transfer.carrier(to);
    return transfer;
  }

  private static void assertPlainRefused(LabNode from, LabNode to) throws IOException {
    assertEquals(0, from.tries(to, "tcp", 1, LIMIT));
    assertTrue(from.log().contains("a NAT or a gateway is between"), from::log);
  }

  /** Moves a host to a second subnet of its site, behind the same router. */
  private static LabHost inSecondSubnet(LabHost host, LabSite site) throws IOException {
    site.gateway().shell("ip addr add 10.7.0.1/24 dev lan");
    host.shell(
        "ip -4 addr flush dev eth0; ip addr add 10.7.0.5/24 dev eth0; ip route add default via 10.7.0.1");
    return host;
  }

  @Test
  void twoHomesWithOneSubnetKeepAStreamThroughAResetAndANewAddress() throws Exception {
    LabSite home = lab.site("home", SiteKind.NAT);
    LabSite office = lab.site("office", SiteKind.NAT);
    office.host("printer"); // It has the address that the laptop has at home.
    LabNode laptop = new LabNode(grid, home.host("laptop"));
    LabNode desktop = new LabNode(grid, office.host("desktop"));

    LabTransfer transfer = assertSurvivesAReset(laptop, desktop);
    home.changePublicAddress();
    transfer.carrier(desktop);
    transfer.finish();
  }

  @Test
  void aLaptopAndAPublicServerResumeAndNeverDropEncryption() throws Exception {
    LabHost cloud = lab.site("hosting", SiteKind.OPEN).host("server");
    cloud.shell("ip addr add 172.17.0.1/16 dev eth0");
    LabHost roaming = lab.site("cafe", SiteKind.NAT).host("tablet");
    PacketCounter strays = roaming.countSent("ip daddr 172.17.0.0/16");
    LabNode server = trusting(cloud);
    LabNode tablet = trusting(roaming);

    assertSurvivesAReset(tablet, server).finish();
    assertSettlesOn(RESUMING + "tcp", tablet, server);
    assertEquals(RESUMING + "tcp", tablet.explain(server));
    assertPlainRefused(tablet, server);
    assertEquals(0, strays.packets());
  }

  @Test
  void aHostWithOnlySshResumesEvenToAHostAtItsLoginNodesAddress() throws Exception {
    LabSite campus = lab.site("campus", SiteKind.SSH_ONLY);
    LabNode guest = new LabNode(grid, campus.host("guest"));
    campus
        .gateway()
        .shell("nft insert rule inet site input iifname lan tcp dport != 22 ct state new drop");
    guest
        .host()
        .shell(
            "nft 'table inet own { chain in { type filter hook input priority 0; iifname eth0 ct state new drop; }; }'");
    LabNode login = new LabNode(grid, campus.gateway());

    assertSurvivesAReset(guest, login).finish();
  }

  @Test
  void aRoutedClusterBehindOneNatKeepsItsBareStacks() throws Exception {
    LabSite cluster = lab.site("cluster", SiteKind.NAT);
    LabNode one = trusting(cluster.host("rack1"));
    LabNode other = trusting(inSecondSubnet(cluster.host("rack2"), cluster));

    assertSettlesOn("tls/tcp", one, other);
    assertEquals("tls/tcp", other.explain(one));
    assertEquals(1, one.tries(other, "tcp", 1, LIMIT), one::log);
  }

  @Test
  void hostsOfOneNetworkThatEachHaveAPublicAddressKeepTheirBareStacks() throws Exception {
    LabSite vpc = lab.site("vpc", SiteKind.NAT);
    LabHost second = vpc.host("vm2");
    vpc.gateway()
        .shell(
            "ip addr add $2/32 dev wan; nft insert rule inet site outbound oifname wan ip saddr $1 snat ip to $2",
            second.address(),
            vpc.gateway().address().replaceAll("\\d+$", "77"));

    assertSettlesOn("tls/tcp", new LabNode(grid, vpc.host("vm1")), new LabNode(grid, second));
  }

  @Test
  void aSecondNatBehindOnePublicAddressIsFoundOnTheLink() throws Exception {
    LabSite shop = lab.site("shop", SiteKind.NAT);
    LabNode outer = trusting(shop.host("outer"));
    LabHost container = inSecondSubnet(shop.host("inner"), shop);
    shop.gateway()
        .shell(
            """
            nft add rule inet site outbound ip saddr 10.7.0.0/24 masquerade
            nft insert rule inet site forward ip daddr 10.7.0.0/24 ct state new drop
            """);
    LabNode inner = trusting(container);

    assertSurvivesAReset(inner, outer).finish();
    assertPlainRefused(inner, outer);
    assertSettlesOn(RESUMING + "reverse", outer, inner);
  }
}
