package io.weft.runtime;

import io.weft.spi.Deadline;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;

/** Waits longer after each failure, with jitter, so that many nodes do not return at once. */
final class Backoff {
  private final long longestMillis;
  private long millis;

  Backoff(Duration longest) {
    this(Duration.ofMillis(20), longest);
  }

  Backoff(Duration first, Duration longest) {
    this.millis = first.toMillis();
    this.longestMillis = longest.toMillis();
  }

  void pause(Deadline deadline) throws InterruptedIOException {
    long jittered = ThreadLocalRandom.current().nextLong(millis / 4, millis + 1);
    Background.sleep(deadline.atMost(Duration.ofMillis(jittered)));
    millis = Math.min(2 * millis, longestMillis);
  }
}
