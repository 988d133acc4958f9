package io.weft.it.guides;

import static io.weft.it.AuditedConnection.assertEncrypted;
import static io.weft.it.AuditedConnection.stacks;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.it.CondaEnvironment;
import io.weft.it.ReleaseCheck;
import io.weft.lab.LabUser;
import io.weft.lab.PacketCounter;
import io.weft.sites.TwoSites;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

@ReleaseCheck
class PyTorchGuideTest {
  private static final Pattern RESULT =
      Pattern.compile(
          "(rank .*): the loss fell from \\S+ to (\\S+), and the weights sum to (\\S+)");

  /** What one site must learn from the other: 20 steps of 256 x 256 floats. */
  private static final long GRADIENT_BYTES = 20 * 256 * 256 * 4;

  @Test
  void ranksInTwoSitesTrainOneModelOverGloo() throws Exception {
    try (TwoSites sites = new TwoSites()) {
      LabUser lyon = sites.user("alice", "n1.lyon");
      LabUser oslo = sites.user("alice", "n1.oslo");
      Guide guide =
          new Guide("pytorch.md", sites, Map.of("node in Lyon", lyon, "node in Oslo", oslo));
      for (LabUser user : List.of(lyon, oslo)) {
        user.write("train.py", Files.readString(Path.of("../examples/pytorch/train.py")));
        guide.run(
            user.host(),
            CondaEnvironment.activate("pytorch-cpu") + "export WEFT_AUDIT=$HOME/audit");
      }
      PacketCounter crossing = sites.countBetweenSites();

      guide.next();
      String output = guide.next();
      guide.run(lyon.host(), "wait $!");
      guide.assertFinished();

      List<MatchResult> ranks =
          RESULT.matcher(guide.shell(lyon.host()).out() + output).results().toList();
      assertEquals(
          List.of(
              "rank 0 of 3 on head-lyon", "rank 1 of 3 on head-lyon", "rank 2 of 3 on rented-oslo"),
          ranks.stream().map(rank -> rank.group(1)).sorted().toList());
      for (MatchResult rank : ranks) {
        assertTrue(Double.parseDouble(rank.group(2)) < 0.05, rank::group);
        assertEquals(ranks.getFirst().group(3), rank.group(3));
      }
      assertTrue(crossing.bytes() > GRADIENT_BYTES, "the gradients did not cross between the NATs");
      assertEncrypted(stacks(lyon.home().resolve("audit"), "rented.oslo", "head.lyon"));
    }
  }
}
