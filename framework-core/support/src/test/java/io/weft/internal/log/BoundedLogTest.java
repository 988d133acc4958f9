package io.weft.internal.log;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.logging.Logger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class BoundedLogTest {
  @Test
  void aFloodIsCutOffAndHidesNoOtherLevel() {
    List<String> lines = new CopyOnWriteArrayList<>();
    Logger backEnd = Logger.getLogger("io.weft.flood");
    backEnd.setFilter(line -> !lines.add(line.getMessage()));

    // A stall of the machine starts a new period, so this goes on until a line is left out.
    int logged = 0;
    while (lines.size() >= logged && logged < 100_000) {
      BoundedLog.named("io.weft.flood").log(Level.INFO, "line " + logged++);
    }
    BoundedLog.named("io.weft.flood").log(Level.WARNING, "the warning");

    assertTrue(logged > BoundedLog.LINES_PER_PERIOD && logged < 100_000, "logged " + logged);
    assertEquals("line 0", lines.getFirst());
    assertTrue(lines.contains("the warning"));
  }

  @Test
  void whatIsWithheldIsCountedOnceAndTheNextPeriodStartsAfresh() {
    AtomicLong clock = new AtomicLong();
    List<Runnable> later = new ArrayList<>();
    List<Long> withheld = new ArrayList<>();
    LogRateLimiter limiter = new LogRateLimiter(3, withheld::add, clock::get, later::add);

    for (int period = 0; period < 2; period++) {
      assertEquals(3, IntStream.range(0, 10 + period).filter(_ -> limiter.tryAcquire()).count());
      clock.addAndGet(LogRateLimiter.PERIOD.toNanos());
      later.removeFirst().run();
    }
    assertEquals(List.of(7L, 8L), withheld);
    assertEquals(List.of(), later);
  }

  @Test
  void repeatsAreCountedAndHideNoOtherLine() {
    AtomicLong clock = new AtomicLong();
    List<Runnable> later = new ArrayList<>();
    List<Long> suppressed = new ArrayList<>();
    LogRateLimiter limiter = new LogRateLimiter(3, suppressed::add, clock::get, later::add);

    assertEquals(1, IntStream.range(0, 1000).filter(_ -> limiter.tryAcquire("refused")).count());
    assertEquals(2, IntStream.range(0, 10).filter(i -> limiter.tryAcquire("other " + i)).count());
    clock.addAndGet(LogRateLimiter.PERIOD.toNanos());
    later.removeFirst().run();

    assertEquals(List.of(999L + 8), suppressed);
    assertEquals(List.of(), later);
    assertTrue(limiter.tryAcquire("refused"));
  }
}
