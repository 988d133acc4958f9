package io.weft.it.sites;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.weft.it.NeedsRoot;
import io.weft.lab.Lab;
import io.weft.lab.LabHost;
import io.weft.lab.LabSite;
import io.weft.lab.SiteKind;
import io.weft.sites.LabGrid;
import io.weft.sites.LabNode;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** Sites whose hosts are not all alike. */
@NeedsRoot
class MixedSitesTest {
  private static final LabNode.Settled DIRECT =
      new LabNode.Settled("mux/resume/tls/tcp", "tls/tcp");

  private static LabNode.Settled settle(LabNode from, LabNode to) throws IOException {
    from.echo(to);
    return from.settled(to);
  }

  @Test
  void aForwardedPortIsUsedAndTheSitesOtherHostsStillGetTheirOwnPath() throws Exception {
    try (Lab lab = Lab.open(Duration.ofMillis(2))) {
      LabGrid grid = new LabGrid(lab);
      LabSite cloud = lab.site("cloud", SiteKind.NAT);
      LabHost server = cloud.host("server");
      cloud
          .gateway()
          .shell(
              """
              nft add chain inet site door '{ type nat hook prerouting priority -100; }'
              nft add rule inet site door iifname wan tcp dport 20000 dnat ip to "$1"
              nft insert rule inet site inbound ct status dnat accept
              """,
              server.address());
      LabNode forwarded = new LabNode(grid, server, "<tcp ports='20000'/>");
      LabNode hidden = new LabNode(grid, cloud.host("hidden"));
      LabNode caller = new LabNode(grid, lab.site("hotel", SiteKind.SYMMETRIC_NAT).host("laptop"));

      assertEquals(DIRECT, settle(caller, forwarded));
      assertEquals("mux/resume/tls/tcp", caller.exchange(forwarded, 100_000));
      assertEquals(
          new LabNode.Settled("mux/resume/tls/relay", "tls/relay"), settle(caller, hidden));
      assertEquals(DIRECT, settle(caller, forwarded));
    }
  }
}
