package io.weft.runtime.select;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.Attempt;
import io.weft.runtime.concurrent.Clock;
import io.weft.runtime.peer.RaceHistory;
import io.weft.runtime.signal.FailedAttempt;
import io.weft.spi.Assembly;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class CandidateWavesTest {
  private static final int LAST = Integer.MAX_VALUE;
  private static final Assembly TCP = Assembly.parse("tls/tcp");
  private static final Assembly SPLICE = Assembly.parse("tls/splice");
  private static final List<Assembly> CANDIDATES =
      List.of(Assembly.parse("shm"), TCP, SPLICE, Assembly.parse("tls/relay"));
  private static final Attempt SILENCE = new FailedAttempt("tls/tcp", "silence", Duration.ZERO);

  private final RaceHistory memory = new RaceHistory(Clock.SYSTEM);

  @Test
  void attributesDoNotKeepDriversApart() {
    assertTrue(
        CandidateWaves.sameFilters(
            Assembly.parse("parallel/tcp"), Assembly.parse("parallel:lanes=1/ssh")));
    assertFalse(
        CandidateWaves.sameFilters(Assembly.parse("parallel/tcp"), Assembly.parse("tls/ssh")));
  }

  @Test
  void aNearPeersCandidatesStartOneByOneAndAFarOnesDriversTogether() {
    assertArrayEquals(
        new int[] {1, 2, 3, 4},
        CandidateWaves.of(CANDIDATES, (_, _) -> false, memory, null).waves());
    assertArrayEquals(
        new int[] {1, 2, 2, 2},
        CandidateWaves.of(CANDIDATES, CandidateWaves::sameFilters, memory, null).waves());
  }

  @Test
  void aNearPeersWinnerIsNotHeldUpByDriversWhoseLossHasBeenForgotten() {
    memory.won(SPLICE);

    assertArrayEquals(
        new int[] {1, 2, 2, LAST},
        CandidateWaves.of(CANDIDATES, (_, _) -> false, memory, null).waves());
  }

  @Test
  void theSitesWinnerHoldsBackOnlyWorseOnesOfTheFirstWave() {
    CandidateWaves far = CandidateWaves.of(CANDIDATES, (_, _) -> true, memory, SPLICE);

    assertArrayEquals(new int[] {1, 1, 1, LAST}, far.waves());
    assertTrue(far.speculative());
    assertFalse(CandidateWaves.of(CANDIDATES, (_, _) -> false, memory, SPLICE).speculative());
  }

  @Test
  void anAttemptThatBeganBeforeAWinDoesNotUndoIt() {
    long began = System.nanoTime() - 1;
    memory.won(SPLICE);

    memory.lost(SPLICE, SILENCE, began);

    assertTrue(memory.hasWon(SPLICE));
  }

  @Test
  void thePeersWinnerHoldsBackItsLosersTooUntilItFails() {
    memory.lost(TCP, SILENCE, System.nanoTime());
    memory.won(SPLICE);
    CandidateWaves planned =
        CandidateWaves.of(CANDIDATES, CandidateWaves::sameFilters, memory, TCP);
    assertArrayEquals(new int[] {1, LAST, 2, LAST}, planned.waves());
    assertEquals(Map.of(TCP, SILENCE), planned.postponed());

    memory.lost(SPLICE, SILENCE, System.nanoTime());
    assertArrayEquals(
        new int[] {1, 2, 2, 2},
        CandidateWaves.of(CANDIDATES, CandidateWaves::sameFilters, memory, null).waves());
  }
}
