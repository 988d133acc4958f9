package io.weft.component.parallel;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LaneTunerTest {
  /** A path whose speed depends on the number of lanes. It stops the tuner at its third rest. */
  private static final class Path implements LaneTuner.Meter, LaneTuner.Lanes {
    final List<Integer> counts = new ArrayList<>();
    final List<Duration> rests = new ArrayList<>();
    int useful;
    int allowed = Integer.MAX_VALUE;
    long open = 1;
    int next = 1;

    Path(int useful) {
      this.useful = useful;
    }

    @Override
    public void awaitBulk() {}

    @Override
    public double rate() {
      return Math.min(useful, Long.bitCount(open));
    }

    @Override
    public void sleep(Duration time) throws InterruptedException {
      rests.add(time);
      if (rests.size() == 3) {
        throw new InterruptedException();
      }
    }

    @Override
    public long open() {
      return open;
    }

    @Override
    public long add(int count) {
      long before = open;
      for (int i = 0; i < count && Long.bitCount(open) < allowed; i++) {
        open |= 1L << next++;
      }
      counts.add(Long.bitCount(open));
      return open & ~before;
    }

    @Override
    public void drop(long lanes) {
      open &= ~lanes;
    }

    int tune() {
      assertThrows(InterruptedException.class, new LaneTuner(this, this)::run);
      return Long.bitCount(open);
    }
  }

  @ParameterizedTest
  @CsvSource({"1, 1", "3, 4", "5, 4", "7, 16", "16, 16", "100, 16"})
  void itKeepsTheLanesThatHelp(int useful, int kept) {
    assertEquals(kept, new Path(useful).tune());
  }

  @Test
  void trialsThatGainNothingGetRarer() {
    Path path = new Path(1);
    path.tune();

    assertEquals(List.of(4, 4, 4), path.counts);
    assertEquals(List.of(4L, 8L, 16L), path.rests.stream().map(Duration::toSeconds).toList());
  }

  @Test
  void itMakesDoWithTheLanesThatOpen() {
    Path path = new Path(100);
    path.allowed = 3;

    assertEquals(3, path.tune());
  }
}
