package io.weft.testkit;

import static org.junit.jupiter.api.Assertions.fail;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.function.Supplier;

/** Waits for a condition that gives no signal. */
final class Eventually {
  /** How long anything may take. Only a failing test waits this long. */
  static final Duration LIMIT = Duration.ofSeconds(Long.getLong("weft.testkit.seconds", 40));

  private static final long LONGEST_NAP_MILLIS = 100;

  private Eventually() {}

  static void holds(Callable<Boolean> condition, Supplier<String> complaint) throws Exception {
    long start = System.nanoTime();
    for (long nap = 1; !condition.call(); nap = Math.min(2 * nap, LONGEST_NAP_MILLIS)) {
      if (System.nanoTime() - start > LIMIT.toNanos()) {
        fail("after " + LIMIT.toSeconds() + " s, " + complaint.get());
      }
      Thread.sleep(nap);
    }
  }
}
