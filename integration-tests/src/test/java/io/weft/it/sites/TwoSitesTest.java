package io.weft.it.sites;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.it.NeedsRoot;
import io.weft.it.WeftProcess;
import io.weft.lab.LabUser;
import io.weft.lab.PacketCounter;
import io.weft.sites.TwoSites;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@NeedsRoot
@Tag("system")
class TwoSitesTest {
  private static final String DESCRIBE =
      "id -un; hostname; hostname -i; ip -4 -o addr | awk '{print $2, $4}' | sort";

  @Test
  void hostsOfBothSitesLookAlikeAndPlainUsersRunWeft() throws Exception {
    try (TwoSites sites = new TwoSites()) {
      LabUser lyon = sites.user("alice", "n2.lyon");
      LabUser oslo = sites.user("alice", "n2.oslo");
      String expected =
          """
          alice
          n2
          192.168.1.11
          docker0 172.17.0.1/16
          eth0 192.168.1.11/24
          lo 127.0.0.1/8
          virbr0 192.168.122.1/24
          """;
      assertEquals(expected, sites.shell(lyon, DESCRIBE));
      assertEquals(expected, sites.shell(oslo, DESCRIBE));

      try (WeftProcess node = new WeftProcess(sites.command(lyon, "weft", "node", "--name", "a"))) {
        node.awaitReady();
        PacketCounter crossing = sites.countBetweenSites();
        // The JVM fails in this mode if the copy has spoilt the AOT cache.
        sites.shell(oslo, "WEFT_JAVA_OPTS=-XX:AOTMode=on weft ping a.lyon");
        assertTrue(crossing.packets() > 0);
      }
    }
  }
}
