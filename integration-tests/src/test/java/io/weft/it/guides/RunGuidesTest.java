package io.weft.it.guides;

import static io.weft.it.Outputs.assertHas;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.it.NeedsRoot;
import io.weft.it.mpi.Slurm;
import io.weft.lab.LabUser;
import io.weft.lab.PacketCounter;
import io.weft.sites.TwoSites;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@NeedsRoot
@Tag("system")
class RunGuidesTest {
  @Test
  void curlFetchesFromAServerInAnotherSite() throws Exception {
    try (TwoSites sites = new TwoSites()) {
      LabUser server = sites.user("alice", "n1.lyon");
      server.write("hello.txt", "hello\n");
      Guide guide =
          new Guide(
              "run.md", sites, Map.of("server", server, "client", sites.user("alice", "n1.oslo")));

      guide.next();
      guide.shell(server.host()).awaitOut("Serving HTTP");
      assertEquals("hello\n", guide.next());
      guide.assertFinished();
    }
  }

  @Test
  void oneMpiJobSpansTheAllocationsOfTwoClusters() throws Exception {
    try (TwoSites sites = new TwoSites()) {
      LabUser lyon = sites.user("alice", "n1.lyon");
      LabUser oslo = sites.user("alice", "n1.oslo");
      Slurm lyonSlurm = new Slurm(List.of(lyon.host(), sites.user("alice", "n2.lyon").host()));
      Slurm osloSlurm = new Slurm(List.of(oslo.host()));
      // The clusters share no files.
      oslo.host().shell("mount -n -t tmpfs tmpfs \"$1\"", lyon.home().getParent().toString());
      Guide guide =
          new Guide(
              "native-mpi.md", sites, Map.of("cluster in Lyon", lyon, "cluster in Oslo", oslo));
      guide.run(lyon.host(), "export SLURM_CONF=" + lyonSlurm.configurationFile());
      guide.run(oslo.host(), "export SLURM_CONF=" + osloSlurm.configurationFile());
      for (LabUser user : List.of(lyon, oslo)) {
        user.write("ranks.c", Files.readString(Path.of("../examples/mpi/ranks.c")));
      }
      PacketCounter crossing = sites.countBetweenSites();

      guide.next();
      List<String> ranks = guide.next().lines().sorted().toList();

      guide.assertFinished();
      assertEquals(6, ranks.size(), ranks::toString);
      List<String> hosts = List.of("sim-run-\\w+-lyon", "alice-n2-\\w+-lyon", "alice-n1-\\w+-oslo");
      for (int rank = 0; rank < 6; rank++) {
        String expected = "rank %s of 6 on %s: the sum is 15".formatted(rank, hosts.get(rank / 2));
        assertTrue(ranks.get(rank).matches(expected), ranks::toString);
      }
      assertTrue(crossing.packets() > 0);
      assertHas(
          guide.run(
              oslo.host(), "while [ \"$(squeue -h)\" ]; do sleep 0.1; done; scontrol show job"),
          "JobState=COMPLETED");
    }
  }
}
