package io.weft.runtime.concurrent;

import io.weft.internal.log.Log;
import io.weft.spi.Deadline;
import java.time.Duration;
import java.util.Locale;

/**
 * How long one call retries for an absent rendezvous, peer or service, and its messages about that.
 */
public final class RetryPeriod {
  /** A logger of its own, so that a program can show these debug messages and no others. */
  private static final Log WAIT_LOG = Log.named("io.weft.wait");

  private static final Duration QUIET_TIME = Duration.ofSeconds(2);

  public final Deadline end;
  private final Duration limit;
  private final long startNanos = System.nanoTime();
  private boolean logged;

  public RetryPeriod(Duration limit) {
    this.limit = limit;
    this.end = Deadline.after(limit);
  }

  /** Logs the failure once, and only if the wait has become noticeable. */
  public void logIfSlow(String failure) {
    if (!logged && !end.expired() && System.nanoTime() - startNanos >= QUIET_TIME.toNanos()) {
      logged = true;
      WAIT_LOG.debug("waiting up to " + seconds(limit) + ": " + failure);
    }
  }

  /** Returns the message of the last failure, with the time if a wait has run out. */
  public String finalMessage(String failure) {
    return limit.isPositive() && end.expired()
        ? "gave up after waiting " + seconds(limit) + ": " + failure
        : failure;
  }

  private static String seconds(Duration time) {
    double seconds = time.toSeconds() + time.toMillisPart() / 1e3;
    return String.format(Locale.ROOT, "%.3f", seconds).replaceFirst("\\.?0*$", "") + " s";
  }
}
