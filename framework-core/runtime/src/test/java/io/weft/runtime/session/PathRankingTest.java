package io.weft.runtime.session;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.weft.spi.Assembly;
import java.util.List;
import org.junit.jupiter.api.Test;

class PathRankingTest {
  private static final Assembly TCP = Assembly.parse("tls/tcp");
  private static final Assembly RELAY = Assembly.parse("tls/relay");

  private long seconds;
  private final PathRanking ranking =
      new PathRanking(List.of(TCP, RELAY), () -> seconds * 1_000_000_000);

  @Test
  void aPathThatKeepsDyingYoungGoesLastAndLaterGetsOneMoreChance() {
    assertEquals(List.of(TCP, TCP, RELAY), List.of(bestAfter(3), bestAfter(3), bestAfter(3)));

    seconds += 60;

    assertEquals(TCP, ranking.ranked().getFirst());
    assertEquals(RELAY, bestAfter(3));
  }

  @Test
  void aLongLifeClearsItsRecord() {
    assertEquals(
        List.of(TCP, TCP, TCP, TCP),
        List.of(bestAfter(3), bestAfter(3), bestAfter(30), bestAfter(3)));
  }

  private Assembly bestAfter(int lifeOfTcp) {
    ranking.movedTo(TCP);
    seconds += lifeOfTcp;
    ranking.failed();
    return ranking.ranked().getFirst();
  }
}
