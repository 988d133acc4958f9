package io.weft.support.fabric;

import io.weft.internal.lifecycle.Threads;
import io.weft.internal.poll.DescriptorWatcher;
import io.weft.spi.Direction;
import java.io.IOException;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * The timer thread and the descriptor thread that poll a fabric's connections while no caller does.
 */
final class ProgressThreads {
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

  Future<?> schedule(long nanos, Runnable task) {
    return timer.schedule(task, nanos, TimeUnit.NANOSECONDS);
  }

  void close() {
    timer.shutdown();
    descriptors.close();
  }
}
