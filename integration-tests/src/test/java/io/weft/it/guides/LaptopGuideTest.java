package io.weft.it.guides;

import io.weft.it.NeedsRoot;
import io.weft.it.WeftProcess;
import io.weft.lab.Lab;
import io.weft.lab.LabHost;
import io.weft.lab.LabSite;
import io.weft.lab.SiteKind;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;

@NeedsRoot
class LaptopGuideTest {
  @Test
  void theViewerMissesNoLineWhenTheLaptopHasMoved() throws Exception {
    try (Lab lab = Lab.open(Duration.ofMillis(2))) {
      LabHost server = lab.hub();
      LabHost node = lab.site("lyon", SiteKind.NAT).host("node1");
      LabHost laptop = lab.site("home", SiteKind.NAT).host("laptop");
      LabSite office = lab.site("office", SiteKind.FIREWALL);
      node.addName("meet.example.org", server.address());
      laptop.addName("meet.example.org", server.address());
      Guide guide =
          new Guide("laptop.md", Map.of("server", server, "compute node", node, "laptop", laptop));

      guide.next();
      Guide.copy(server, "lyon.ticket", node);
      Guide.copy(server, "laptop.ticket", laptop);
      guide.next();
      guide.next();
      guide.next();
      guide.next();
      guide.assertFinished();
      WeftProcess viewer = guide.shell(laptop);
      viewer.awaitOut("step \\d+\n");

      laptop.moveTo(office);
      laptop.addName("meet.example.org", server.address());
      // More than the ten lines that a new call would get.
      guide.run(node, "seq -f 'burst %g' 100 >> progress.log");
      viewer.awaitOut("(?s)burst 1\n.*burst 100\nstep \\d+\n");
    }
  }
}
