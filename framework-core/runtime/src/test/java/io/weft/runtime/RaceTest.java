package io.weft.runtime;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.TreeMap;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;

class RaceTest {
  private static final long STAGGER = Race.STAGGER_NANOS;
  private static final long SETTLE = Race.SETTLE_NANOS;

  private static Race started(int... waves) {
    Race race = new Race(false, false, waves);
    while (race.next(0) instanceof Race.Start) {
      // The whole first wave.
    }
    return race;
  }

  @Test
  void aQuickFirstCandidateRunsAlone() {
    Race race = new Race(false, false, 0, 1, 2);

    assertEquals(new Race.Start(0), race.next(0));
    assertEquals(new Race.Wait(STAGGER - 5), race.next(5));
    race.ready(0, 9);
    assertEquals(new Race.Lead(0, true), race.next(9));
  }

  @Test
  void aFailureStartsTheNextWaveAtOnce() {
    Race race = started(0, 2, 1);

    race.lost(0);
    assertEquals(new Race.Start(2), race.next(1));
    race.lost(2);
    assertEquals(new Race.Start(1), race.next(2));
    race.lost(1);
    assertEquals(new Race.Over(), race.next(3));
  }

  @Test
  void aSlowWaveStartsAllTheRestAndKeepsItsFullTime() {
    Race race = started(0, 1, 2);

    assertEquals(new Race.Start(1), race.next(STAGGER));
    assertEquals(new Race.Start(2), race.next(STAGGER));
    race.ready(2, STAGGER);
    assertEquals(new Race.Wait(SETTLE), race.next(STAGGER));
    assertEquals(new Race.Lead(2, true), race.next(STAGGER + SETTLE));
  }

  @Test
  void aCandidateThatMayBeLoadingIsWaitedForUntilItFails() {
    Race race = started(0, 1, 2);
    race.next(STAGGER);
    race.next(STAGGER);
    race.allow(0, Race.LOADING_NANOS);
    race.ready(2, STAGGER);

    assertEquals(new Race.Wait(Race.LOADING_NANOS - SETTLE), race.next(STAGGER + SETTLE));
    race.lost(0);
    assertEquals(new Race.Lead(2, true), race.next(STAGGER + SETTLE));
  }

  @Test
  void withinAWaveTheFirstLeadsSoonAndCanBeOvertakenUntilTheRaceSettles() {
    Race race = started(0, 0, 0);
    long ready = 200_000_000;
    long led = ready + 100_000_000;

    race.ready(2, ready);
    assertEquals(new Race.Wait(led - ready), race.next(ready));
    assertEquals(new Race.Lead(2, false), race.next(led));
    race.ready(1, led);
    assertEquals(new Race.Lead(1, false), race.next(led));
    assertEquals(new Race.Wait(1), race.next(ready + SETTLE - 1));
    assertEquals(new Race.Over(), race.next(ready + SETTLE));
  }

  @Test
  void whatOtherRacesHaveShownSetsTheGrace() {
    Race race = started(0, 0);
    race.ready(1, 5);

    race.rate(0, PathMemory.Reputation.PROVEN);
    assertEquals(new Race.Wait(STAGGER), race.next(5));
    race.rate(0, PathMemory.Reputation.DOUBTED);
    assertEquals(new Race.Lead(1, false), race.next(5));
  }

  @Test
  void aWinnerThatCanMoveLeadsAtOnce() {
    Race race = new Race(true, false, 0, 0);
    race.next(0);
    race.next(0);

    race.ready(1, 5);
    assertEquals(new Race.Lead(1, false), race.next(5));
  }

  @Test
  void aHunchThatIsSilentCostsHalfASecond() {
    Race race = new Race(true, true, 0, 1);
    race.next(0);

    assertEquals(new Race.Start(1), race.next(Race.HUNCH_STAGGER_NANOS));
    race.ready(1, Race.HUNCH_STAGGER_NANOS);
    assertEquals(new Race.Lead(1, false), race.next(Race.HUNCH_STAGGER_NANOS));
  }

  @Property(seed = "1", tries = 500)
  void theBestCandidateThatWorksLeadsInTheEndIfItIsNotSlow(
      @ForAll @Size(min = 1, max = 8) List<Boolean> works, @ForAll long seed) {
    Random random = new Random(seed);
    Race race =
        new Race(
            random.nextBoolean(),
            random.nextBoolean(),
            random.ints(works.size(), 0, 4).sorted().toArray());
    TreeMap<Long, Integer> endings = new TreeMap<>();
    List<Integer> leaders = new ArrayList<>();
    long now = 0;
    for (Race.Step step = race.next(now); !(step instanceof Race.Over); step = race.next(now)) {
      if (step instanceof Race.Start(int candidate)) {
        endings.put(now + random.nextLong(SETTLE), candidate);
      } else if (step instanceof Race.Lead lead) {
        assertTrue(leaders.isEmpty() || lead.candidate() < leaders.getLast());
        leaders.add(lead.candidate());
      } else if (step instanceof Race.Wait(long nanos) && endings.firstKey() - now > nanos) {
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
