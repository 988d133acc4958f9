package io.weft.cli.forward;

import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * Reports failures at a bounded rate. The first opens a period, in which each different one is
 * reported once, up to a limit. The rest are counted at its end.
 */
final class FailureLog {
  static final int LINES_PER_PERIOD = 10;
  private static final int PERIOD_SECONDS = 10;

  private final Consumer<String> sink;
  private final Executor afterPeriod;

  // Guarded by this.
  private final Set<String> reported = new HashSet<>();
  private long withheld;

  FailureLog(Consumer<String> sink) {
    this(sink, CompletableFuture.delayedExecutor(PERIOD_SECONDS, TimeUnit.SECONDS));
  }

  FailureLog(Consumer<String> sink, Executor afterPeriod) {
    this.sink = sink;
    this.afterPeriod = afterPeriod;
  }

  void add(String failure) {
    if (isNews(failure)) {
      sink.accept(failure);
    }
  }

  private synchronized boolean isNews(String failure) {
    if (reported.isEmpty()) {
      afterPeriod.execute(this::endPeriod);
    }
    boolean news = reported.size() < LINES_PER_PERIOD && reported.add(failure);
    withheld += news ? 0 : 1;
    return news;
  }

  private void endPeriod() {
    long count;
    synchronized (this) {
      count = withheld;
      withheld = 0;
      reported.clear();
    }
    if (count > 0) {
      sink.accept("%d more failed in the last %d s".formatted(count, PERIOD_SECONDS));
    }
  }
}
