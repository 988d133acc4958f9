package io.weft.spi;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class DeadlineTest {
  @Test
  void aHugeTimeoutNeverComes() {
    assertSame(Deadline.NONE, Deadline.after(Duration.ofSeconds(Long.MAX_VALUE)));
  }

  @Test
  void anExpiredDeadlineNeverMeansForEverToTheJdk() {
    Deadline past = Deadline.after(Duration.ofSeconds(-1));

    assertTrue(past.expired());
    assertEquals(1, past.timeoutMillis());
  }

  @Test
  void atMostTakesTheEarlier() {
    Deadline hour = Deadline.after(Duration.ofHours(1));

    assertSame(hour, hour.atMost(Duration.ofDays(1)));
    assertTrue(hour.atMost(Duration.ZERO).expired());
    assertTrue(Deadline.NONE.atMost(Duration.ZERO).expired());
  }
}
