package io.weft.internal.limit;

import io.weft.internal.lifecycle.Threads;
import io.weft.spi.Deadline;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;

/** Exponential backoff with jitter, so that many nodes do not retry at the same moment. */
public final class Backoff {
  private final long longestMillis;
  private long millis;

  /** Creates a backoff that starts with a pause of a few milliseconds. */
  public Backoff(Duration longest) {
    this(Duration.ofMillis(20), longest);
  }

  /** Pauses double from {@code first}. Jitter shortens each by up to three quarters. */
  public Backoff(Duration first, Duration longest) {
    this.millis = first.toMillis();
    this.longestMillis = longest.toMillis();
  }

  /** Sleeps for the next pause, but not beyond the deadline. An interrupt is kept. */
  public void pause(Deadline deadline) throws InterruptedIOException {
    Threads.sleep(deadline.atMost(next()));
  }

  /** Returns the next pause, for a caller that waits in its own way. */
  public Duration next() {
    long jittered = ThreadLocalRandom.current().nextLong(millis / 4, millis + 1);
    millis = Math.min(2 * millis, longestMillis);
    return Duration.ofMillis(jittered);
  }
}
