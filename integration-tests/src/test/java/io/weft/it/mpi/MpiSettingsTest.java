package io.weft.it.mpi;

import static io.weft.it.mpi.Example.awaitGone;
import static io.weft.it.mpi.Example.mpirun;
import static io.weft.it.mpi.Example.process;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.it.NeedsRoot;
import io.weft.it.WeftProcess;
import io.weft.lab.Lab;
import io.weft.lab.LabHost;
import io.weft.lab.LabSite;
import io.weft.lab.SiteKind;
import io.weft.sites.LabGrid;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** One program on a login node, across two NATs and under Slurm. */
@NeedsRoot
@Timeout(300)
class MpiSettingsTest {
  /** Each rank costs two seconds of CPU, so dozens are for {@code -Dweft.mpi.ranks=36}. */
  private static final int CROWD = Integer.getInteger("weft.mpi.ranks", 4);

  private static final String RESTRICT =
      """
      mount -n --bind -o noexec "$1" "$1"
      for folder in "$2" "$HOME"; do mount -n --bind -o ro "$folder" "$folder"; done
      shift 2
      exec "$@"
      """;

  @TempDir static Path folder;
  private static String classes;
  private static Lab lab;
  private static LabGrid grid;
  private static LabHost login;
  private static Path scratch;
  private static WeftProcess local;

  @BeforeAll
  @Timeout(300)
  static void solveOnALoginNode() throws Exception {
    classes = Example.compile(folder);
    lab = Lab.open();
    grid = new LabGrid(lab);
    login = lab.site("campus", SiteKind.FIREWALL).host("login");
    scratch = Files.createDirectory(login.temporaryFolder().resolve("long".repeat(50)));

    String[] machine = {"-XX:ActiveProcessorCount=256", "-Djava.io.tmpdir=" + scratch};
    String[] args =
        mpirun("-n " + CROWD, "init solve size finalize", machine[0], machine[1], "-cp", classes);
    ProcessBuilder builder = WeftProcess.command(Map.of(), args);
    builder.command().addAll(1, List.of(machine));
    String checkout = System.getProperty("weft.checkout");
    builder
        .command()
        .addAll(
            0,
            List.of(
                "unshare", "--mount", "sh", "-ec", RESTRICT, "sh", scratch.toString(), checkout));
    local = new WeftProcess(login.command(builder)).endInput().assertExit(0);
  }

  @AfterAll
  static void closeTheLab() throws IOException {
    if (lab != null) {
      lab.close();
    }
  }

  private static String answer(WeftProcess job) throws InterruptedException {
    return job.awaitOut(Example.ANSWER).group();
  }

  @Test
  void ranksStaySmallAndLeaveNothingOnALargeReadOnlyMachine() throws Exception {
    List<MatchResult> sizes =
        Pattern.compile("threads (\\d+) heap (\\d+)").matcher(local.out()).results().toList();

    assertEquals(CROWD, sizes.size(), local::toString);
    for (MatchResult size : sizes) {
      assertTrue(Integer.parseInt(size.group(1)) <= 40, size::group);
      assertTrue(Integer.parseInt(size.group(2)) <= 128, size::group);
    }
    assertEquals("", local.err());
    assertEquals("", login.shell("find \"$1\" /dev/shm -mindepth 1", scratch.toString()));
  }

  /** With the root alone in its site, a flat tree would send to both of the other site's hosts. */
  @Test
  void aJobSpansTwoNatsBroadcastsAcrossOnceAndEndsWithARank() throws Exception {
    LabHost near = lab.site("lyon", SiteKind.NAT).host("near");
    LabHost far = lab.site("oslo", SiteKind.NAT).host("far");
    String steps = "pid init solve barrier 0:input bcast 0:sleep barrier";
    String job = " --job cg --size 3 --wait 90s";
    try (WeftProcess second =
        new WeftProcess(
            grid.weft(far, mpirun("-n 2 --first-rank 1" + job, steps, "-cp", classes)))) {
      List<ProcessHandle> ranks =
          new ArrayList<>(List.of(process(second, "1"), process(second, "2")));
      try (WeftProcess first =
          new WeftProcess(grid.weft(near, mpirun("-n 1" + job, steps, "-cp", classes)))) {
        ranks.add(process(first, "0"));
        assertEquals(answer(local), answer(first));

        // TCP counts each byte once, however often it was sent.
        long before = received(far);
        first.type("go\n").awaitOut("3 ranks have the payload\n");
        long crossed = received(far) - before;
        assertEquals(1, crossed / Steps.PAYLOAD_BYTES, crossed + " bytes crossed");
        assertTrue(crossed < Steps.PAYLOAD_BYTES * 1.1, crossed + " bytes crossed");

        ranks.get(1).destroyForcibly();
        for (WeftProcess part : List.of(first, second)) {
          assertNotEquals(0, part.awaitExit());
          assertTrue(
              part.err()
                  .matches(
                      "weft: .*join.* job cg .*\nweft: rank 2 (died with status 137|was lost).*\n"),
              part::toString);
        }
        for (ProcessHandle rank : ranks) {
          awaitGone(rank);
        }
      }
    }
  }

  /** Returns the bytes that a host's open TCP connections have received from other sites. */
  private static long received(LabHost host) throws IOException {
    return Pattern.compile("bytes_received:(\\d+)")
        .matcher(host.shell("ss -Htni state established dst 198.18.0.0/15"))
        .results()
        .mapToLong(result -> Long.parseLong(result.group(1)))
        .sum();
  }

  @Test
  void slurmGivesRankAndSizeAndATimeOutListsWhoIsMissing() throws Exception {
    LabSite cluster = lab.site("cluster", SiteKind.NAT);
    Slurm slurm = new Slurm(List.of(cluster.host("node1"), cluster.host("node2")));
    Map<String, String> ticket = Map.of("WEFT_TICKET", grid.ticket("cluster"));
    String quick = "-XX:TieredStopAtLevel=1";

    try (WeftProcess job =
        slurm.srun(
            "--nodes=2 --ntasks=3 --label",
            ticket,
            "java",
            quick,
            "-cp",
            classes,
            "ConjugateGradient",
            "" + Example.SIDE)) {
      assertEquals("0: " + answer(local), job.endInput().assertExit(0).out());
    }
    try (WeftProcess job =
        slurm.srun(
            "--ntasks=1",
            ticket,
            "java",
            "--job=cg2",
            "--size=4",
            "--wait=3s",
            quick,
            "-cp",
            classes,
            "ConjugateGradient")) {
      assertTrue(
          job.endInput()
              .assertExit(1)
              .err()
              .contains("weft: ranks 1, 2, 3 did not join job cg2 within 3 s"),
          job::toString);
    }
  }
}
