package io.weft.it.guides;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.it.NeedsRoot;
import io.weft.lab.LabUser;
import io.weft.sites.TwoSites;
import java.nio.file.Files;
import java.util.Map;
import org.junit.jupiter.api.Test;

@NeedsRoot
class ExecGuideTest {
  /** Writes until the bulk connection is open, and then enough that some must use it. */
  private static final String BULK_OUTPUT =
      """
      weft exec hpc-lyon 'until grep -q exec-bulk audit; do head -c 1M /dev/zero; done
        head -c 32M /dev/zero' >/dev/null
      """;

  private static final String KILLED_CALLER =
      """
      mkfifo started
      weft exec hpc.lyon 'trap "touch hung-up" HUP; echo; sleep 80' >started &
      read -r <started
      kill -KILL $!
      """;

  @Test
  void rsyncAndGitWorkBetweenTwoNatsAndBulkStreamsAreStriped() throws Exception {
    try (TwoSites sites = new TwoSites()) {
      LabUser laptop = sites.user("alice", "n1.oslo");
      LabUser server = sites.user("alice", "n1.lyon");
      Guide guide = new Guide("exec.md", sites, Map.of("laptop", laptop, "server", server));
      guide.run(server.host(), "export WEFT_AUDIT=$HOME/audit");

      guide.next();
      guide.shell(server.host()).awaitErr("the owner alice a shell as alice on hpc.lyon");
      assertEquals("a\nb\nstatus 1\n", guide.next());

      guide.run(laptop.host(), BULK_OUTPUT);
      String closed =
          guide.run(server.host(), "until grep '\"close\".*exec-bulk' audit; do sleep 0.1; done");
      assertTrue(closed.matches("(?s).*\"resume/parallel/tls/.*\"sent\":\\d{7,}.*"), closed);

      assertEquals("looks good\n", guide.next());
      String file = "results/run1.csv";
      assertEquals(-1, Files.mismatch(server.home().resolve(file), laptop.home().resolve(file)));
      assertEquals("steps = 100\n", guide.next());

      guide.run(laptop.host(), KILLED_CALLER);
      guide.run(server.host(), "until [ -e hung-up ]; do sleep 0.1; done");

      guide.next();
      guide.run(laptop.host(), "weft down");
      guide.assertFinished();
    }
  }
}
