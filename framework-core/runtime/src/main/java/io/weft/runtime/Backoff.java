package io.weft.runtime;

import io.weft.spi.Deadline;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;

/** Waits longer after each failure, with jitter, so that many nodes do not return at once. */
final class Backoff {
  private static final long FIRST_MILLIS = 20;

  private final long longestMillis;
  private long millis = FIRST_MILLIS;

  Backoff(Duration longest) {
    this.longestMillis = longest.toMillis();
  }

  void pause(Deadline deadline) throws InterruptedIOException {
    long jittered = ThreadLocalRandom.current().nextLong(millis / 2, millis + 1);
    Background.sleep(deadline.atMost(Duration.ofMillis(jittered)));
    millis = Math.min(2 * millis, longestMillis);
  }
}
