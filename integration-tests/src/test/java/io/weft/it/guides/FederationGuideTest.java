package io.weft.it.guides;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.it.NeedsRoot;
import io.weft.lab.Lab;
import io.weft.lab.LabHost;
import io.weft.lab.LabSite;
import io.weft.lab.SiteKind;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

@NeedsRoot
class FederationGuideTest {
  private static LabHost computeNode(Lab lab, String name) throws IOException {
    LabSite site = lab.site(name, SiteKind.SSH_ONLY);
    LabHost host = site.host("compute");
    host.addName("login", host.shell("getent hosts gateway").split(" ", -1)[0]);
    site.gateway().addName("hub.example.org", lab.hub().address());
    return host;
  }

  @Test
  void aFileCrossesThreeServersBetweenSitesThatReachOnlyTheirLoginNodes() throws Exception {
    try (Lab lab = Lab.open()) {
      LabHost hub = lab.hub();
      LabHost lyon = computeNode(lab, "lyon");
      LabHost paris = computeNode(lab, "paris");
      LabHost spare = lab.site("cloud", SiteKind.OPEN).host("spare");
      spare.addName("hub.example.org", hub.address());
      Guide guide =
          new Guide(
              "../operating/federation.md",
              Map.of(
                  "hub",
                  hub,
                  "spare",
                  spare,
                  "Lyon login node",
                  lyon.site().gateway(),
                  "Lyon compute node",
                  lyon,
                  "Paris login node",
                  paris.site().gateway(),
                  "Paris compute node",
                  paris));
      byte[] results = new byte[3 << 20];
      new Random(5).nextBytes(results);
      Files.write(lyon.home().resolve("results.dat"), results);

      guide.next();
      for (LabHost host : List.of(lyon, paris)) {
        Guide.copy(hub, host.site().name() + ".ticket", host);
        Guide.copy(hub, host.site().name() + "-server.ticket", host.site().gateway());
        guide.next();
      }
      guide.next();
      String output = guide.next();
      assertTrue(output.matches("(?s).*\nstore\\.paris +alice +192\\.168\\.1\\..*"), output);
      assertArrayEquals(results, Files.readAllBytes(paris.home().resolve("inbox/results.dat")));

      guide.next();
      Guide.copy(hub, "spare.ticket", spare);
      guide.next();
      guide.shell(spare).awaitErr("linked with the rendezvous at hub.example.org:7400");
      guide.assertFinished();
    }
  }
}
