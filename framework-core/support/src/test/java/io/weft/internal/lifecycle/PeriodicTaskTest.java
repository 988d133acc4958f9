package io.weft.internal.lifecycle;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(30)
class PeriodicTaskTest {
  private static final Duration SOON = Duration.ofMillis(1);
  private static final Duration NEVER = Duration.ofDays(1);

  private static void awaitRunsOfAnotherTask() throws InterruptedException {
    CountDownLatch runs = new CountDownLatch(3);
    PeriodicTask other = PeriodicTask.of(SOON, runs::countDown).start();
    runs.await();
    other.cancel();
  }

  @Test
  void aTaskRunsAgainAfterEachKindOfFailure() throws Exception {
    AtomicInteger runs = new AtomicInteger();
    CountDownLatch recovered = new CountDownLatch(1);
    Runnable action =
        () -> {
          switch (runs.incrementAndGet()) {
            case 1 -> throw new OutOfMemoryError("on purpose");
            case 2 -> throw new IllegalStateException("on purpose");
            case 3 -> throw new NoClassDefFoundError("on purpose");
            case 4 -> Thread.currentThread().interrupt();
            default -> recovered.countDown();
          }
        };
    PeriodicTask task = PeriodicTask.of(SOON, action).start();

    recovered.await();
    task.cancel();
  }

  @Test
  void neitherAHungFileNorALongPauseDelaysOtherTasks() throws Exception {
    Semaphore mount = new Semaphore(0);
    CountDownLatch hangs = new CountDownLatch(1);
    AtomicBoolean returned = new AtomicBoolean();
    Runnable read =
        () -> {
          hangs.countDown();
          mount.acquireUninterruptibly();
          returned.set(true);
        };
    PeriodicTask hung = PeriodicTask.usingFiles(SOON, read).start();
    PeriodicTask rare = PeriodicTask.of(NEVER, () -> {}).start();
    hangs.await();

    awaitRunsOfAnotherTask();
    rare.cancel();
    hung.cancelAndWait(SOON);
    assertFalse(returned.get());
    mount.release();
    hung.cancelAndWait(NEVER);
    assertTrue(returned.get());
  }

  @Test
  void aTaskThatIsCancelledBeforeItsStartNeverRuns() throws Exception {
    AtomicInteger runs = new AtomicInteger();
    PeriodicTask task = PeriodicTask.of(SOON, runs::incrementAndGet);
    task.cancel();
    task.start();

    awaitRunsOfAnotherTask();
    assertEquals(0, runs.get());
  }

  @Test
  void aSleeperWaitsWithNoTimeoutOfItsOwnUntilItIsWokenOrInterrupted() throws Exception {
    FutureTask<Boolean> naps =
        new FutureTask<>(
            () -> {
              PeriodicTask.sleep(NEVER);
              return true;
            });
    PeriodicTask.sleep(SOON);
    Thread sleeper = Thread.startVirtualThread(naps);
    while (sleeper.getState() != Thread.State.WAITING) {
      Thread.sleep(1);
    }

    sleeper.interrupt();
    assertInstanceOf(
        InterruptedException.class, assertThrows(ExecutionException.class, naps::get).getCause());
  }

  @Test
  void theThreadEndsWithItsLastTaskAndAnotherStartsForTheNext() throws Exception {
    TimerThread timer = new TimerThread("weft-test-timer");
    for (int i = 0; i < 2; i++) {
      CompletableFuture<Thread> thread = new CompletableFuture<>();
      var entry = new TimerThread.Entry(1, true, () -> thread.complete(Thread.currentThread()));
      timer.add(entry);
      assertFalse(thread.get().isVirtual());

      timer.remove(entry);
      thread.get().join();
    }
  }
}
