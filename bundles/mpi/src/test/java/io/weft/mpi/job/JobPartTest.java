package io.weft.mpi.job;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.internal.lifecycle.Resources;
import io.weft.mpi.Ranks;
import io.weft.testkit.OwnersGrid;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Launchers that meet in one grid. The tests stand in for their ranks' processes. */
@Tag("system")
class JobPartTest {
  private static final AtomicInteger JOBS = new AtomicInteger();

  private final String job = "parts" + JOBS.incrementAndGet();
  private final List<JobPart> parts = new ArrayList<>();

  private JobPart open(String site, int size, int first, int count, String wait)
      throws IOException {
    Map<String, String> variables =
        Map.of(
            "WEFT_TICKET", Ranks.grid().ticket(site), "WEFT_INTERFACES", "lo", "WEFT_WAIT", wait);
    parts.add(JobPart.open(new RankRange(job, size, first, count), variables));
    return parts.getLast();
  }

  private static JobFailure failure(JobPart part) {
    return part.outcome().join().orElseThrow();
  }

  @AfterEach
  void close() throws IOException {
    for (JobPart part : parts) {
      part.sendOutcome();
      Resources.closeQuietly(part);
    }
  }

  @Test
  void aPartThatDoesNotFitIsRefusedAndTheJobGoesOn() throws Exception {
    JobPart last = open("oslo", 3, 2, 1, "90s");
    JobPart root = open("lyon", 3, 0, 2, "90s");

    assertEquals(
        new JobFailure(2, "job " + job + " has size 3, not 4"),
        failure(open("rome", 4, 3, 1, "90s")));
    assertTrue(failure(open("bern", 3, 1, 2, "90s")).message().contains("check --first-rank"));

    root.exited(0, 0);
    root.exited(1, 0);
    last.exited(2, 0);
    assertEquals(Optional.empty(), root.outcome().join());
    assertEquals(Optional.empty(), last.outcome().join());

    root.finish();
    assertFalse(root.result().isDone());
    last.finish();
    assertEquals(Optional.empty(), root.result().join());
    assertEquals(Optional.empty(), last.result().join());
  }

  @Test
  void aFailureAfterFinalizeReachesEveryPart() throws Exception {
    List<String> sites = List.of("lyon", "oslo", "rome");
    for (int rank = 0; rank < 3; rank++) {
      open(sites.get(rank), 3, rank, 1, "90s").exited(rank, 0);
    }
    parts.forEach(part -> assertEquals(Optional.empty(), part.outcome().join()));

    parts.get(0).finish();
    parts.get(1).finish();
    JobFailure late = new JobFailure(1, "cannot write the output");
    parts.get(2).fail(late);

    parts.forEach(part -> assertEquals(Optional.of(late), part.result().join()));
  }

  @Test
  void aPartThatVanishesAfterFinalizeFailsTheJob() throws Exception {
    JobPart root = open("lyon", 2, 0, 1, "90s");
    JobPart other = open("oslo", 2, 1, 1, "90s");
    root.exited(0, 0);
    other.exited(1, 0);
    assertEquals(Optional.empty(), other.outcome().join());

    root.finish();
    other.close();

    String message = root.result().join().orElseThrow().message();
    assertTrue(message.startsWith("the weft mpirun of rank 1 was lost"), message);
  }

  @ParameterizedTest
  @CsvSource({"'', alice, --with 'bob'", "bob, '', --with 'alice'"})
  void aPartOfAnotherOwnerStaysOutUnlessBothEndsNameEachOther(
      String aliceWith, String bobWith, String advice) throws Exception {
    try (OwnersGrid grid = new OwnersGrid()) {
      Map<String, String> alice = grid.variables("alice", "lyon");
      alice.putAll(Map.of("WEFT_JOB_WITH", aliceWith, "WEFT_ALLOW", "*.*"));
      Map<String, String> bob = grid.variables("bob", "lyon");
      bob.putAll(Map.of("WEFT_JOB_WITH", bobWith, "WEFT_WAIT", "1s"));
      try (JobPart root = JobPart.open(new RankRange(job, 2, 0, 1), alice);
          JobPart stranger = JobPart.open(new RankRange(job, 2, 1, 1), bob)) {
        assertTrue(failure(stranger).message().contains(advice), failure(stranger)::message);
        assertFalse(root.outcome().isDone());
      }
    }
  }

  @Test
  void anAllowForTheJobNarrowsWhateverItsLetterCase(@TempDir Path folder) throws Exception {
    String rule = "<site><allow service='mpi-job-CG' peer='*.rome'/></site>";
    try (OwnersGrid grid = new OwnersGrid()) {
      Map<String, String> lyon = grid.variables("alice", "lyon");
      lyon.put("WEFT_SITE_FILE", Files.writeString(folder.resolve("site.xml"), rule).toString());
      Map<String, String> oslo = grid.variables("alice", "oslo");
      oslo.put("WEFT_WAIT", "1s");
      try (JobPart _ = JobPart.open(new RankRange("CG", 2, 0, 1), lyon);
          JobPart other = JobPart.open(new RankRange("CG", 2, 1, 1), oslo)) {
        assertTrue(failure(other).message().contains("<allow>"), failure(other)::message);
      }
    }
  }

  @Test
  void aDeathReachesEveryPartWithItsRankAndStatus() throws Exception {
    open("lyon", 3, 0, 1, "90s");
    open("oslo", 3, 1, 1, "90s");
    open("rome", 3, 2, 1, "90s").exited(2, 137);

    for (JobPart part : parts) {
      assertEquals(new JobFailure(137, "rank 2 died with status 137 (signal 9)"), failure(part));
    }
  }

  @Test
  void aTimeOutListsEveryMissingRank() throws Exception {
    open("lyon", 20, 0, 2, "90s");
    JobPart impatient = open("oslo", 20, 4, 2, "1s");

    String missing = "ranks 2, 3, 6-19 did not join job " + job + " within 1 s";
    assertTrue(failure(impatient).message().startsWith(missing), failure(impatient)::message);
    assertTrue(failure(impatient).message().contains("--with"));
    assertEquals(failure(impatient), failure(parts.getFirst()));
  }

  @Test
  void aPartThatNeverFindsRankZeroSaysSo() throws Exception {
    String message = failure(open("oslo", 4, 2, 2, "500ms")).message();

    assertTrue(message.startsWith("ranks 0, 1 did not join"), message);
  }

  @Test
  void aRankThatEndsWithoutInitFailsThoseThatWaitForIt() {
    RankTable roll = new RankTable(new RankRange(job, 2, 0, 2));

    assertEquals(List.of(), roll.record(new JobMessage.Finalized(1)));
    assertEquals(
        List.of(new JobMessage.Failed(new JobFailure(1, "rank 1 ended without calling MPI.Init"))),
        roll.record(new JobMessage.Initialized(0, new RankLocation("a.lyon", "a", ""))));
  }
}
