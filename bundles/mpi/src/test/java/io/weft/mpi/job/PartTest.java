package io.weft.mpi.job;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.mpi.Ranks;
import io.weft.support.Resources;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Launchers that meet in one grid. The tests stand in for their ranks' processes. */
class PartTest {
  private static final AtomicInteger JOBS = new AtomicInteger();

  private final String job = "parts" + JOBS.incrementAndGet();
  private final List<Part> parts = new ArrayList<>();

  private Part open(String site, int size, int first, int count, String wait) throws IOException {
    Map<String, String> variables =
        Map.of(
            "WEFT_TICKET", Ranks.grid().ticket(site), "WEFT_INTERFACES", "lo", "WEFT_WAIT", wait);
    parts.add(Part.open(new Share(job, size, first, count), variables));
    return parts.getLast();
  }

  private static Failure failure(Part part) {
    return part.outcome().join().orElseThrow();
  }

  @AfterEach
  void close() throws IOException {
    for (Part part : parts) {
      part.sayLastWords();
      Resources.closeQuietly(part);
    }
  }

  @Test
  void aPartThatDoesNotFitIsRefusedAndTheJobGoesOn() throws Exception {
    Part last = open("oslo", 3, 2, 1, "90s");
    Part root = open("lyon", 3, 0, 2, "90s");

    assertEquals(
        new Failure(2, "job " + job + " has size 3, not 4"), failure(open("rome", 4, 3, 1, "90s")));
    assertTrue(failure(open("bern", 3, 1, 2, "90s")).message().contains("check --first-rank"));

    root.exited(0, 0);
    root.exited(1, 0);
    last.exited(2, 0);
    assertEquals(Optional.empty(), root.outcome().join());
    assertEquals(Optional.empty(), last.outcome().join());
  }

  @Test
  void aDeathReachesEveryPartWithItsRankAndStatus() throws Exception {
    open("lyon", 3, 0, 1, "90s");
    open("oslo", 3, 1, 1, "90s");
    open("rome", 3, 2, 1, "90s").exited(2, 137);

    for (Part part : parts) {
      assertEquals(new Failure(137, "rank 2 died with status 137 (signal 9)"), failure(part));
    }
  }

  @Test
  void aTimeOutListsEveryMissingRank() throws Exception {
    open("lyon", 20, 0, 2, "90s");
    Part impatient = open("oslo", 20, 4, 2, "1s");

    String missing = "ranks 2, 3, 6-19 did not join job " + job + " within 1 s";
    assertTrue(failure(impatient).message().startsWith(missing), failure(impatient)::message);
    assertEquals(failure(impatient), failure(parts.getFirst()));
  }

  @Test
  void aPartThatNeverFindsRankZeroSaysSo() throws Exception {
    String message = failure(open("oslo", 4, 2, 2, "500ms")).message();

    assertTrue(message.startsWith("ranks 0, 1 did not join"), message);
  }

  @Test
  void aRankThatEndsWithoutInitFailsThoseThatWaitForIt() {
    Roll roll = new Roll(new Share(job, 2, 0, 2));

    assertEquals(List.of(), roll.take(new Word.Left(1)));
    assertEquals(
        List.of(new Word.Failed(new Failure(1, "rank 1 ended without calling MPI.Init"))),
        roll.take(new Word.Arrived(0, new Place("a.lyon", "a", ""))));
  }
}
