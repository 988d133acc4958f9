package io.weft.runtime.select;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.runtime.peer.RaceHistory;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.TreeMap;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;

class RaceScheduleTest {
  private static final long STAGGER = RaceSchedule.STAGGER_NANOS;
  private static final long SETTLE = RaceSchedule.SETTLE_NANOS;

  private static RaceSchedule started(int... waves) {
    RaceSchedule race = new RaceSchedule(false, false, waves);
    while (race.next(0) instanceof RaceSchedule.Start) {
      // The whole first wave.
    }
    return race;
  }

  @Test
  void aQuickFirstCandidateRunsAlone() {
    RaceSchedule race = new RaceSchedule(false, false, 0, 1, 2);

    assertEquals(new RaceSchedule.Start(0), race.next(0));
    assertEquals(new RaceSchedule.Wait(STAGGER - 5), race.next(5));
    race.ready(0, 9);
    assertEquals(new RaceSchedule.Lead(0, true), race.next(9));
  }

  @Test
  void aFailureStartsTheNextWaveAtOnce() {
    RaceSchedule race = started(0, 2, 1);

    race.lost(0);
    assertEquals(new RaceSchedule.Start(2), race.next(1));
    race.lost(2);
    assertEquals(new RaceSchedule.Start(1), race.next(2));
    race.lost(1);
    assertEquals(new RaceSchedule.Over(), race.next(3));
  }

  @Test
  void aSlowWaveStartsAllTheRestAndKeepsItsFullTime() {
    RaceSchedule race = started(0, 1, 2);

    assertEquals(new RaceSchedule.Start(1), race.next(STAGGER));
    assertEquals(new RaceSchedule.Start(2), race.next(STAGGER));
    race.ready(2, STAGGER);
    assertEquals(new RaceSchedule.Wait(SETTLE), race.next(STAGGER));
    assertEquals(new RaceSchedule.Lead(2, true), race.next(STAGGER + SETTLE));
  }

  @Test
  void aCandidateThatMayBeLoadingIsWaitedForUntilItFails() {
    RaceSchedule race = started(0, 1, 2);
    race.next(STAGGER);
    race.next(STAGGER);
    race.setSettleTime(0, RaceSchedule.LOADING_NANOS);
    race.ready(2, STAGGER);

    assertEquals(
        new RaceSchedule.Wait(RaceSchedule.LOADING_NANOS - SETTLE), race.next(STAGGER + SETTLE));
    race.lost(0);
    assertEquals(new RaceSchedule.Lead(2, true), race.next(STAGGER + SETTLE));
  }

  @Test
  void withinAWaveTheFirstLeadsSoonAndCanBeOvertakenUntilTheRaceSettles() {
    RaceSchedule race = started(0, 0, 0);
    long ready = 200_000_000;
    long led = ready + 100_000_000;

    race.ready(2, ready);
    assertEquals(new RaceSchedule.Wait(led - ready), race.next(ready));
    assertEquals(new RaceSchedule.Lead(2, false), race.next(led));
    race.ready(1, led);
    assertEquals(new RaceSchedule.Lead(1, false), race.next(led));
    assertEquals(new RaceSchedule.Wait(1), race.next(ready + SETTLE - 1));
    assertEquals(new RaceSchedule.Over(), race.next(ready + SETTLE));
  }

  @Test
  void whatOtherRacesHaveShownSetsTheGrace() {
    RaceSchedule race = started(0, 0);
    race.ready(1, 5);

    race.rate(0, RaceHistory.Rating.PROVEN);
    assertEquals(new RaceSchedule.Wait(STAGGER), race.next(5));
    race.rate(0, RaceHistory.Rating.SLOW);
    assertEquals(new RaceSchedule.Lead(1, false), race.next(5));
  }

  @Test
  void aWinnerThatCanMoveLeadsAtOnce() {
    RaceSchedule race = new RaceSchedule(true, false, 0, 0);
    race.next(0);
    race.next(0);

    race.ready(1, 5);
    assertEquals(new RaceSchedule.Lead(1, false), race.next(5));
  }

  @Test
  void aGuessThatIsSilentCostsHalfASecond() {
    RaceSchedule race = new RaceSchedule(true, true, 0, 1);
    race.next(0);

    assertEquals(new RaceSchedule.Start(1), race.next(RaceSchedule.SPECULATIVE_STAGGER_NANOS));
    race.ready(1, RaceSchedule.SPECULATIVE_STAGGER_NANOS);
    assertEquals(
        new RaceSchedule.Lead(1, false), race.next(RaceSchedule.SPECULATIVE_STAGGER_NANOS));
  }

  @Property(seed = "1", tries = 500)
  void theBestCandidateThatWorksLeadsInTheEndIfItIsNotSlow(
      @ForAll @Size(min = 1, max = 8) List<Boolean> works, @ForAll long seed) {
    Random random = new Random(seed);
    RaceSchedule race =
        new RaceSchedule(
            random.nextBoolean(),
            random.nextBoolean(),
            random.ints(works.size(), 0, 4).sorted().toArray());
    TreeMap<Long, Integer> endings = new TreeMap<>();
    List<Integer> leaders = new ArrayList<>();
    long now = 0;
    for (RaceSchedule.Step step = race.next(now);
        !(step instanceof RaceSchedule.Over);
        step = race.next(now)) {
      if (step instanceof RaceSchedule.Start(int candidate)) {
        endings.put(now + random.nextLong(SETTLE), candidate);
      } else if (step instanceof RaceSchedule.Lead lead) {
        assertTrue(leaders.isEmpty() || lead.candidate() < leaders.getLast());
        leaders.add(lead.candidate());
      } else if (step instanceof RaceSchedule.Wait(long nanos)
          && endings.firstKey() - now > nanos) {
        now += nanos;
      } else {
        now = endings.firstKey();
        int candidate = endings.remove(now);
        if (works.get(candidate)) {
          race.ready(candidate, now);
        } else {
          race.lost(candidate);
        }
      }
    }

    assertEquals(works.indexOf(true), leaders.isEmpty() ? -1 : leaders.getLast());
  }
}
