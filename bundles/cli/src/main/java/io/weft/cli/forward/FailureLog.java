package io.weft.cli.forward;

import io.weft.internal.log.LogRateLimiter;
import java.util.function.Consumer;

/** Prints the failures of connections through a {@link LogRateLimiter}. */
final class FailureLog {
  private final Consumer<String> sink;
  private final LogRateLimiter limiter;

  FailureLog(Consumer<String> sink) {
    this.sink = sink;
    long seconds = LogRateLimiter.PERIOD.toSeconds();
    this.limiter =
        new LogRateLimiter(
            10, count -> sink.accept(count + " more failed in the last " + seconds + " s"));
  }

  void add(String failure) {
    if (limiter.tryAcquire(failure)) {
      sink.accept(failure);
    }
  }
}
