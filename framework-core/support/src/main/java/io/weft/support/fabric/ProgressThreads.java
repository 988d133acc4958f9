package io.weft.support.fabric;

import io.weft.internal.lifecycle.Threads;
import io.weft.internal.poll.DescriptorWatcher;
import io.weft.spi.Direction;
import java.io.IOException;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** The timer thread and the descriptor thread that poll a fabric's workers while no caller does. */
final class ProgressThreads {
  private static final long MIN_POLL_INTERVAL_NANOS = 50_000;
  private static final int POLLS_PER_IDLE_TIME = 8;

  // The interval of an idle worker, which bounds the delay of the first message after a pause.
  private static final long IDLE_INTERVAL_NANOS = 1_000_000;
  private static final long IDLE_INTERVAL_PER_WORKER_NANOS = 100_000;
  private static final long MAX_IDLE_INTERVAL_NANOS = 25_000_000;

  private final AtomicInteger workers = new AtomicInteger();
  private final DescriptorWatcher descriptors;
  private final ScheduledThreadPoolExecutor timer =
      new ScheduledThreadPoolExecutor(
          1, Threads.daemons("weft-fabric"), new ThreadPoolExecutor.DiscardPolicy());

  ProgressThreads() throws IOException {
    descriptors = DescriptorWatcher.start();
    timer.setRemoveOnCancelPolicy(true);
    timer.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
  }

  /** Runs a task once, when the descriptor is readable. */
  void watch(int fd, Runnable task) throws IOException {
    descriptors.watch(fd, Direction.READ, task);
  }

  void forget(int fd) {
    descriptors.forget(fd);
  }

  void countWorkers(int change) {
    workers.addAndGet(change);
  }

  /**
   * Returns when to poll a worker again that no descriptor signals: after an eighth of the time
   * since its last message, and within 1 ms unless there are so many workers that this would take
   * more than 10,000 polls a second.
   */
  long pollIntervalNanos(long idleNanos) {
    long longest =
        Math.clamp(
            workers.get() * IDLE_INTERVAL_PER_WORKER_NANOS,
            IDLE_INTERVAL_NANOS,
            MAX_IDLE_INTERVAL_NANOS);
    return Math.clamp(idleNanos / POLLS_PER_IDLE_TIME, MIN_POLL_INTERVAL_NANOS, longest);
  }

  Future<?> schedule(long nanos, Runnable task) {
    return timer.schedule(task, nanos, TimeUnit.NANOSECONDS);
  }

  void close() {
    timer.shutdown();
    descriptors.close();
  }
}
