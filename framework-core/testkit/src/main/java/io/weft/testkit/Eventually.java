package io.weft.testkit;

import static org.junit.jupiter.api.Assertions.fail;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.function.Supplier;

/** Polls a condition until it holds, and fails the test at the time limit. */
final class Eventually {
  /** How long anything may take. Only a failing test waits this long. */
  static final Duration LIMIT = Duration.ofSeconds(Long.getLong("weft.testkit.seconds", 40));

  private static final long MAX_SLEEP_MILLIS = 100;

  private Eventually() {}

  static void holds(Callable<Boolean> condition, Supplier<String> message) throws Exception {
    long start = System.nanoTime();
    for (long millis = 1; !condition.call(); millis = Math.min(2 * millis, MAX_SLEEP_MILLIS)) {
      if (System.nanoTime() - start > LIMIT.toNanos()) {
        fail("after " + LIMIT.toSeconds() + " s, " + message.get());
      }
      Thread.sleep(millis);
    }
  }
}
