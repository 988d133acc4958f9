package io.weft.it.guides;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.it.NeedsRoot;
import io.weft.lab.Lab;
import io.weft.lab.LabHost;
import io.weft.lab.SiteKind;
import io.weft.sites.LabGrid;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

@NeedsRoot
class AgentGuideTest {
  @Test
  void aLaptopUsesAWorkstationThroughTheirAgents() throws Exception {
    try (Lab lab = Lab.open()) {
      LabHost desk = lab.site("lyon", SiteKind.NAT).host("desk");
      LabHost laptop = lab.site("home", SiteKind.NAT).host("laptop");
      LabGrid grid = new LabGrid(lab);
      for (LabHost host : List.of(desk, laptop)) {
        Path ticket =
            Files.createDirectories(host.home().resolve(".config/weft")).resolve("ticket");
        Files.writeString(ticket, grid.ticketOf("alice", host.site().name()));
        Files.setPosixFilePermissions(ticket, PosixFilePermissions.fromString("rw-------"));
      }
      Guide guide = new Guide("agent.md", Map.of("workstation", desk, "laptop", laptop));
      guide.run(desk, "unset XDG_STATE_HOME");
      guide.run(laptop, "unset XDG_STATE_HOME");

      guide.next();
      String output = guide.next();
      assertTrue(output.startsWith("hello from Lyon\n"), output);
      assertTrue(output.contains("\nresults\n"), output);
      assertTrue(output.contains("\n  forward 127.0.0.1:8080 to desk.lyon:web, "), output);
      assertTrue(output.contains("\n  desk.lyon: direct, encrypted ("), output);
      assertTrue(output.endsWith("\nproblems: none\n"), output);
      // Only the laptop's agent has been in touch, so the commands went through it.
      String name = output.lines().filter(line -> line.contains(" is up ")).findAny().orElseThrow();
      assertEquals(
          name.substring(0, name.indexOf(' ')) + "\n",
          guide.run(desk, "sed -n 's/.* from \\([^ ]*\\.home\\).*/\\1/p' .local/state/weft/*.log"));

      // A host that shares the home folder has an agent of its own.
      String shared = "export HOME=" + desk.home() + "; ";
      guide.run(
          laptop, "(" + shared + "! weft status; weft down) 2>&1 | grep -c 'no agent' | grep 2");
      guide.next();
      guide.assertFinished();
      guide.run(desk, "weft status && weft down");
    }
  }
}
