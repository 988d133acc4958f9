package io.weft.it.guides;

import static io.weft.it.AuditedConnection.assertEncrypted;
import static io.weft.it.AuditedConnection.stacks;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.it.NeedsRoot;
import io.weft.lab.LabUser;
import io.weft.lab.PacketCounter;
import io.weft.sites.TwoSites;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@NeedsRoot
@Tag("system")
class DaskGuideTest {
  private static final String LYON_WORKER = "alice-n2-\\w+.lyon";
  private static final String OSLO_WORKER = "alice-n2-\\w+.oslo";

  @Test
  void workersWithOneAddressInTwoSitesShuffleATable() throws Exception {
    try (TwoSites sites = new TwoSites()) {
      LabUser first = sites.user("alice", "n1.lyon");
      LabUser compute = sites.user("alice", "n2.lyon");
      LabUser cloud = sites.user("alice", "n2.oslo");
      Guide guide =
          new Guide(
              "dask.md",
              sites,
              Map.of(
                  "cluster's first node", first,
                  "compute nodes", compute,
                  "cloud machine", cloud,
                  "laptop", sites.user("alice", "n1.oslo")));
      Path audit = compute.home().resolve("audit");
      guide.run(compute.host(), "export WEFT_AUDIT=$HOME/audit");

      guide.next();
      guide.shell(first.host()).awaitErr("Scheduler at: +tcp://2[45][0-9]\\.");
      guide.next();
      guide.next();
      guide.shell(compute.host()).awaitErr("Registered to");
      guide.shell(cloud.host()).awaitErr("Registered to");
      PacketCounter crossing = sites.countBetweenSites();
      String output = guide.next();

      assertTrue(
          output.matches("workers: \\S+ \\S+\n800000 rows with 1000 keys\n")
              && output.matches("(?s).* " + LYON_WORKER + "\\s.*")
              && output.matches("(?s).* " + OSLO_WORKER + "\\s.*"),
          output);
      // The table has 6.4 MB of random values, and all else that crosses is small.
      assertTrue(crossing.bytes() > 800_000, "the shuffle did not cross between the NATs");
      assertEncrypted(stacks(audit, LYON_WORKER, OSLO_WORKER));
      assertEncrypted(stacks(audit, OSLO_WORKER, LYON_WORKER));
      assertTrue(stacks(audit, LYON_WORKER, "scheduler.lyon").contains("direct"));

      guide.next();
      for (LabUser user : List.of(first, compute, cloud)) {
        guide.run(user.host(), "wait");
      }
      guide.assertFinished();
    }
  }
}
