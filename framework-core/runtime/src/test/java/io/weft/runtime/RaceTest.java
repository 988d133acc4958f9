package io.weft.runtime;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import java.util.Random;
import java.util.TreeMap;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;

class RaceTest {
  private static final long STAGGER = Race.STAGGER_NANOS;

  @Test
  void aQuickFirstCandidateRunsAlone() {
    Race race = new Race(3, -1);

    assertEquals(new Race.Start(0), race.next(0));
    assertEquals(new Race.Wait(STAGGER - 5), race.next(5));
    race.ready(0, 9);
    assertEquals(new Race.Win(0), race.next(9));
  }

  @Test
  void aFailureStartsTheNextAtOnce() {
    Race race = new Race(2, -1);
    race.next(0);

    race.lost(0);
    assertEquals(new Race.Start(1), race.next(1));
    race.lost(1);
    assertEquals(new Race.AllLost(), race.next(2));
  }

  @Test
  void aSlowBetterCandidateStillWinsWithinItsGrace() {
    Race race = new Race(2, -1);
    race.next(0);

    assertEquals(new Race.Start(1), race.next(STAGGER));
    race.ready(1, STAGGER);
    assertEquals(new Race.Wait(Race.GRACE_NANOS), race.next(STAGGER));
    race.ready(0, 2 * STAGGER);
    assertEquals(new Race.Win(0), race.next(2 * STAGGER));
  }

  @Test
  void aSilentBetterCandidateLosesWhenItsGraceEnds() {
    Race race = new Race(2, -1);
    race.next(0);
    race.next(STAGGER);
    race.ready(1, STAGGER);

    assertEquals(new Race.Win(1), race.next(STAGGER + Race.GRACE_NANOS));
  }

  @Test
  void theLastWinnerStartsAtOnceAndWaitsLess() {
    Race race = new Race(3, 1);

    assertEquals(new Race.Start(0), race.next(0));
    assertEquals(new Race.Start(1), race.next(0));
    assertEquals(new Race.Wait(STAGGER), race.next(0));
    race.ready(1, 0);
    assertEquals(new Race.Win(1), race.next(Race.FAVOURITE_GRACE_NANOS));
  }

  @Property(seed = "1", tries = 500)
  void theBestCandidateThatWorksWinsIfItIsNotSlow(
      @ForAll @Size(min = 1, max = 6) List<Boolean> works, @ForAll long seed) {
    Random random = new Random(seed);
    Race race = new Race(works.size(), -1);
    TreeMap<Long, Integer> endings = new TreeMap<>();
    long now = 0;
    Race.Step step = race.next(now);
    for (; step instanceof Race.Start || step instanceof Race.Wait; step = race.next(now)) {
      if (step instanceof Race.Start(int candidate)) {
        endings.put(now + random.nextLong(Race.GRACE_NANOS), candidate);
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

    assertEquals(
        works.contains(true) ? new Race.Win(works.indexOf(true)) : new Race.AllLost(), step);
  }
}
