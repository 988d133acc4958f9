package io.weft.mpi.job;

import io.weft.internal.lifecycle.Threads;
import io.weft.spi.Deadline;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/** Bounds the exit of a process whose job has failed. */
public final class ProcessExit {
  /** Shutdown hooks may wait for peers that are gone, and the job has to end within 10 s. */
  private static final Duration HOOK_TIMEOUT = Duration.ofSeconds(2);

  private ProcessExit() {}

  /** Halts the JVM with {@code status} unless it has exited within a moment. */
  public static void haltAfterHooks(int status) {
    haltAfter(HOOK_TIMEOUT, status);
  }

  /** Halts the JVM with {@code status} unless it has exited within that time. */
  public static void haltAfter(Duration timeout, int status) {
    Threads.startDaemon(
        "weft-job-halt",
        () -> {
          sleepUninterruptibly(timeout);
          Runtime.getRuntime().halt(status);
        });
  }

  static void sleepUninterruptibly(Duration time) {
    for (Deadline end = Deadline.after(time); !end.expired(); ) {
      LockSupport.parkNanos(end.remainingNanos());
    }
  }
}
