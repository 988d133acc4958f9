package io.weft.runtime;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.Attempt;
import io.weft.spi.Assembly;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class LineupTest {
  private static final int LAST = Integer.MAX_VALUE;
  private static final Assembly TCP = Assembly.parse("tls/tcp");
  private static final Assembly SPLICE = Assembly.parse("tls/splice");
  private static final List<Assembly> CANDIDATES =
      List.of(Assembly.parse("shm"), TCP, SPLICE, Assembly.parse("tls/relay"));
  private static final Attempt SILENCE = new Loser("tls/tcp", "silence", Duration.ZERO);

  private final PathMemory memory = new PathMemory(Clock.SYSTEM);

  @Test
  void attributesDoNotKeepDriversApart() {
    assertTrue(
        Lineup.alike(Assembly.parse("parallel/tcp"), Assembly.parse("parallel:lanes=1/ssh")));
    assertFalse(Lineup.alike(Assembly.parse("parallel/tcp"), Assembly.parse("tls/ssh")));
  }

  @Test
  void aNearPeersCandidatesStartOneByOneAndAFarOnesDriversTogether() {
    assertArrayEquals(
        new int[] {1, 2, 3, 4}, Lineup.of(CANDIDATES, (_, _) -> false, memory, null).waves());
    assertArrayEquals(
        new int[] {1, 2, 2, 2}, Lineup.of(CANDIDATES, Lineup::alike, memory, null).waves());
  }

  @Test
  void aNearPeersWinnerIsNotHeldUpByDriversWhoseLossHasBeenForgotten() {
    memory.won(SPLICE);

    assertArrayEquals(
        new int[] {1, 2, 2, LAST}, Lineup.of(CANDIDATES, (_, _) -> false, memory, null).waves());
  }

  @Test
  void theSitesWinnerHoldsBackOnlyWorseOnesOfTheFirstWave() {
    Lineup far = Lineup.of(CANDIDATES, (_, _) -> true, memory, SPLICE);

    assertArrayEquals(new int[] {1, 1, 1, LAST}, far.waves());
    assertTrue(far.hunch());
    assertFalse(Lineup.of(CANDIDATES, (_, _) -> false, memory, SPLICE).hunch());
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
    Lineup lineup = Lineup.of(CANDIDATES, Lineup::alike, memory, TCP);
    assertArrayEquals(new int[] {1, LAST, 2, LAST}, lineup.waves());
    assertEquals(Map.of(TCP, SILENCE), lineup.postponed());

    memory.lost(SPLICE, SILENCE, System.nanoTime());
    assertArrayEquals(
        new int[] {1, 2, 2, 2}, Lineup.of(CANDIDATES, Lineup::alike, memory, null).waves());
  }
}
