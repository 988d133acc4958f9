package io.weft.it.guides;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.it.NeedsRoot;
import io.weft.lab.Host;
import io.weft.lab.Kind;
import io.weft.lab.Lab;
import io.weft.lab.Site;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

@NeedsRoot
class FederationGuideTest {
  private static Host computeNode(Lab lab, String name) throws IOException {
    Site site = lab.site(name, Kind.SSH_ONLY);
    Host host = site.host("compute");
    host.addName("login", host.shell("getent hosts gateway").split(" ", -1)[0]);
    site.gateway().addName("hub.example.org", lab.hub().address());
    return host;
  }

  @Test
  void aFileCrossesThreeServersBetweenSitesThatReachOnlyTheirLoginNodes() throws Exception {
    try (Lab lab = Lab.open()) {
      Host hub = lab.hub();
      Host lyon = computeNode(lab, "lyon");
      Host paris = computeNode(lab, "paris");
      Host spare = lab.site("cloud", Kind.OPEN).host("spare");
      spare.addName("hub.example.org", hub.address());
      Guide guide =
          new Guide(
              "../federation.md",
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
      for (Host host : List.of(lyon, paris)) {
        Guide.copy(hub, host.site().name() + ".ticket", host);
        Guide.copy(hub, host.site().name() + "-server.ticket", host.site().gateway());
        guide.next();
      }
      guide.next();
      String output = guide.next();
      assertTrue(output.matches("(?s).*\nstore\\.paris +192\\.168\\.1\\..*"), output);
      assertArrayEquals(results, Files.readAllBytes(paris.home().resolve("inbox/results.dat")));

      guide.next();
      Guide.copy(hub, "spare.ticket", spare);
      guide.next();
      guide.shell(spare).awaitErr("linked with the rendezvous at hub.example.org:7400");
      guide.assertFinished();
    }
  }
}
