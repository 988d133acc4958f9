package io.weft.launcher;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(60)
class LastShutdownHookTest {
  @Test
  void theThreadsThatTheJdkStartsOnDemandAreNoHooks() throws Exception {
    Set<Thread> before = Thread.getAllStackTraces().keySet();
    try (ForkJoinPool pool = new ForkJoinPool(1)) {
      pool.schedule(() -> {}, 1, TimeUnit.MILLISECONDS).get();
      Thread timer =
          Thread.getAllStackTraces().keySet().stream()
              .filter(one -> !before.contains(one) && one.getName().endsWith("delayScheduler"))
              .findFirst()
              .orElseThrow();

      assertTrue(LastShutdownHook.isBackgroundThread(timer));
      assertFalse(LastShutdownHook.isBackgroundThread(new Thread(() -> {})));
    }
  }

  /** The test's thread starts and joins the hooks, as the JDK's exiting thread does. */
  @ParameterizedTest
  @ValueSource(strings = {"weft-framework", "FelixStartLevel"})
  void itWaitsForALaterHookButNotForAFrameworkThatStartsDuringTheExit(String name)
      throws InterruptedException {
    CompletableFuture<Boolean> hookWasAlive = new CompletableFuture<>();
    CompletableFuture<Boolean> joined = new CompletableFuture<>();
    Thread framework = Thread.ofPlatform().daemon().name(name).unstarted(hookWasAlive::join);
    Thread later = Thread.ofPlatform().daemon().unstarted(joined::join);
    Thread last =
        new LastShutdownHook() {
          @Override
          void runLast(boolean bySignal) {
            hookWasAlive.complete(later.isAlive());
          }
        };
    try {
      last.start();
      framework.start();
      later.start();
      var _ = joined.completeOnTimeout(true, 200, TimeUnit.MILLISECONDS);
      last.join();
      assertFalse(hookWasAlive.join());
    } finally {
      hookWasAlive.complete(true);
    }
    assertTrue(framework.join(Duration.ofSeconds(30)));
  }
}
