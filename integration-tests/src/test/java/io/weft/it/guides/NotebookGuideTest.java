package io.weft.it.guides;

import static io.weft.it.Outputs.assertHas;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.it.NeedsRoot;
import io.weft.lab.Lab;
import io.weft.lab.LabHost;
import io.weft.lab.LabSite;
import io.weft.lab.PacketCounter;
import io.weft.lab.SiteKind;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

@NeedsRoot
class NotebookGuideTest {
  private final byte[] result = new byte[4 << 20];

  @Test
  void aLaptopWithOnlySshFollowsTheJobFromNodeToNode() throws Exception {
    new Random(1).nextBytes(result);
    try (Lab lab = Lab.open(Duration.ofMillis(2))) {
      LabSite cluster = lab.site("cluster", SiteKind.SSH_ONLY);
      LabHost login = cluster.gateway();
      LabHost first = cluster.host("node1");
      LabHost second = cluster.host("node2");
      LabHost laptop = lab.site("home", SiteKind.NAT).host("laptop");
      laptop.addName("login.example.org", login.address());
      login.addName(login.name(), first.shell("getent hosts gateway").split(" ", 2)[0]);
      Guide guide =
          new Guide(
              "notebook.md",
              Map.of(
                  "login node", login,
                  "compute node", first,
                  "another compute node", second,
                  "laptop", laptop));

      guide.next();
      guide.next();
      shareHome(login, first);
      shareHome(login, second);
      guide.next();
      first.awaitListening(8888);
      assertHas(guide.next(), "node1.bin");
      assertHas(guide.next(), "tls/ssh");
      assertSshdCarries(first, laptop);

      guide.run(first, "kill $!; wait $! || true");
      guide.next();
      guide.shell(second).awaitReady();
      second.awaitListening(8888);
      assertHas(guide.next(), "node2.bin");
      guide.assertFinished();

      // One each for the ticket, the forward and the ping.
      assertEquals(3, cluster.server().log().lines().filter(l -> l.contains("Accepted")).count());
    }
  }

  private void shareHome(LabHost login, LabHost node) throws IOException {
    Guide.copy(login, "job.ticket", node);
    Guide.copy(login, "job.sh", node);
    Files.write(
        Files.createDirectory(node.home().resolve("results")).resolve(node.name() + ".bin"),
        result);
  }

  private void assertSshdCarries(LabHost node, LabHost laptop) throws IOException {
    PacketCounter relayed = node.countSent("tcp dport 7400");
    PacketCounter bySsh = node.site().gateway().countSent("tcp sport 22");
    laptop.shell("curl -sSf -o \"$HOME/copy\" http://127.0.0.1:8888/" + node.name() + ".bin");
    assertArrayEquals(result, Files.readAllBytes(laptop.home().resolve("copy")));
    assertTrue(bySsh.bytes() > result.length, "the bytes did not pass sshd");
    assertTrue(relayed.bytes() < result.length / 100, "the bytes passed the rendezvous");
  }
}
