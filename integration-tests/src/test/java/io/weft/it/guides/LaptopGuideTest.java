package io.weft.it.guides;

import io.weft.it.NeedsRoot;
import io.weft.it.WeftProcess;
import io.weft.lab.Host;
import io.weft.lab.Kind;
import io.weft.lab.Lab;
import io.weft.lab.Site;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;

@NeedsRoot
class LaptopGuideTest {
  @Test
  void theViewerMissesNoLineWhenTheLaptopHasMoved() throws Exception {
    try (Lab lab = Lab.open(Duration.ofMillis(2))) {
      Host server = lab.hub();
      Host node = lab.site("lyon", Kind.NAT).host("node1");
      Host laptop = lab.site("home", Kind.NAT).host("laptop");
      Site office = lab.site("office", Kind.FIREWALL);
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
