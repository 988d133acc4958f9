package io.weft.launcher;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.spi.Deadline;
import java.time.Duration;
import java.util.concurrent.Callable;

final class Conditions {
  private Conditions() {}

  static void await(String what, Callable<Boolean> condition) throws Exception {
    Deadline deadline = Deadline.after(Duration.ofSeconds(60));
    while (!condition.call()) {
      assertFalse(deadline.expired(), "gave up waiting until " + what);
      Thread.sleep(10);
    }
  }

  static void assertContains(String text, String... parts) {
    for (String part : parts) {
      assertTrue(text.contains(part), "no \"" + part + "\" in: " + text);
    }
  }
}
