package io.weft.it.guides;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.it.NeedsRoot;
import io.weft.it.Nginx;
import io.weft.lab.Lab;
import io.weft.lab.LabHost;
import io.weft.lab.SiteKind;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;

@NeedsRoot
class PartnerGuideTest {
  @Test
  void onlyTheAllowedNamesReachTheServiceBehindTheFirewall() throws Exception {
    try (Lab lab = Lab.open(Duration.ofMillis(2))) {
      LabHost server = lab.hub();
      LabHost partner = lab.site("acme", SiteKind.FIREWALL).host("db");
      LabHost workstation = lab.site("lyon", SiteKind.NAT).host("desk");
      partner.addName("meet.example.org", server.address());
      workstation.addName("meet.example.org", server.address());
      Guide guide =
          new Guide(
              "partner.md",
              Map.of("server", server, "partner's host", partner, "workstation", workstation));
      Nginx.serve(partner, 8000, "parts.csv", "bolt,12\n");

      guide.next();
      guide.next();
      Guide.copy(server, "catalog.ticket", partner);
      Guide.copy(server, "buyer.ticket", workstation);
      Guide.copy(server, "guest.ticket", workstation);
      guide.next();
      guide.next();
      guide.shell(partner).awaitReady();
      assertEquals("bolt,12\n", guide.next());
      String ping = guide.next();
      assertTrue(ping.contains("tls/splice") && !ping.contains("relay"), ping);

      assertEquals("refused\nrefused\n", guide.next());
      guide.shell(workstation).awaitErr("does not allow guest-[\\w-]+.lyon to use http");
      guide.shell(workstation).awaitErr("guest-\\*");
      guide.assertFinished();
    }
  }
}
