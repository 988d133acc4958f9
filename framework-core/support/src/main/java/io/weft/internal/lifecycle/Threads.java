package io.weft.internal.lifecycle;

import io.weft.internal.log.Log;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Starts named threads, and waits in ways that keep the caller's interrupt status. */
public final class Threads {
  private static final long SHORTAGE_PAUSE_NANOS = 200_000_000;

  /** A blocking call. */
  public interface Call<T> {
    T run() throws IOException;
  }

  /** A loop that an interrupt ends. */
  public interface Loop {
    void run() throws InterruptedException, InterruptedIOException;
  }

  private Threads() {}

  /** Starts a virtual thread. The name is used as given, and by convention starts with "weft-". */
  public static Thread startVirtual(String name, Runnable task) {
    return Thread.ofVirtual().name(name).start(task);
  }

  /**
   * Starts a virtual thread that accepts callers for as long as a service lasts, as {@link
   * #retryIfOutOfMemory} runs it. The loop must wait with no timeout: see {@link PeriodicTask}.
   */
  public static Thread startAcceptor(String name, Runnable loop) {
    return startVirtual(name, () -> retryIfOutOfMemory(loop));
  }

  public static Thread startDaemon(String name, Runnable task) {
    return Thread.ofPlatform().daemon().name(name).start(task);
  }

  /** Starts a thread for one caller, or logs why the process can have no more and returns false. */
  public static boolean tryStartDaemon(String name, Runnable task) {
    try {
      startDaemon(name, task);
      return true;
    } catch (OutOfMemoryError e) {
      Log.named("io.weft")
          .warn(
              "a caller is turned away, since no thread can start: check ulimit -u and -v, and the"
                  + " cgroup's pids.max");
      return false;
    }
  }

  /** Runs a call on a new platform thread, passes on an interrupt, and returns its outcome. */
  public static <T> T callOnPlatformThread(String name, Call<T> call) throws IOException {
    FutureTask<T> task = new FutureTask<>(call::run);
    Thread thread = startDaemon(name, task);
    try {
      thread.join();
    } catch (InterruptedException e) {
      thread.interrupt();
      join(thread);
      Thread.currentThread().interrupt();
    }
    if (task.state() == Future.State.SUCCESS) {
      return task.resultNow();
    }
    switch (task.exceptionNow()) {
      case IOException e -> throw e;
      case RuntimeException e -> throw e;
      case Error e -> throw e;
      case Throwable e -> throw new IllegalStateException(e);
    }
  }

  /**
   * Returns a factory of daemon platform threads, for an executor or a thread that starts later.
   */
  public static ThreadFactory daemons(String name) {
    return Thread.ofPlatform().daemon().name(name).factory();
  }

  /**
   * Runs a thread's main loop, and after a pause runs it again if memory or threads ran out. The
   * loop must be able to start again from any point.
   */
  public static void retryIfOutOfMemory(Runnable loop) {
    // The first, empty pause links the call while there is memory for that.
    for (long pauseNanos = 0; ; pauseNanos = SHORTAGE_PAUSE_NANOS) {
      try {
        pauseWithoutAllocating(pauseNanos);
        loop.run();
        return;
      } catch (OutOfMemoryError passing) {
        // A log message would need memory too.
      } catch (IllegalArgumentException e) {
        // The JVM reuses one error, which try-with-resources then cannot add to itself.
        if (!(e.getCause() instanceof OutOfMemoryError)) {
          throw e;
        }
      }
    }
  }

  /**
   * Runs a loop as {@link #retryIfOutOfMemory} does, until it returns or is interrupted. On a
   * virtual thread it must pause with {@link PeriodicTask#sleep}.
   */
  public static void runUntilInterrupted(Loop loop) {
    retryIfOutOfMemory(
        () -> {
          try {
            loop.run();
          } catch (InterruptedException | InterruptedIOException closing) {
            // Its owner is closing.
          }
        });
  }

  @SuppressWarnings("ThreadPriorityCheck") // A timed wait could lose a virtual thread.
  private static void pauseWithoutAllocating(long nanos) {
    if (!Thread.currentThread().isVirtual()) {
      LockSupport.parkNanos(nanos);
      return;
    }
    for (long end = System.nanoTime() + nanos; end - System.nanoTime() > 0; ) {
      Thread.yield();
    }
  }

  /** Waits for a thread that has been told to end, even if the caller is interrupted. */
  public static void join(Thread thread) {
    boolean interrupted = false;
    while (thread.isAlive()) {
      try {
        thread.join();
      } catch (InterruptedException e) {
        interrupted = true;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  /**
   * Waits for a thread until the timeout or an interrupt. It returns at once for the current thread
   * and for one that was never started.
   */
  public static void join(Thread thread, Duration timeout) {
    try {
      if (thread.isAlive() && !thread.equals(Thread.currentThread())) {
        thread.join(timeout);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Sleeps for that long. It returns at once if the time is not positive. */
  public static void sleep(Duration time) throws InterruptedIOException {
    try {
      TimeUnit.NANOSECONDS.sleep(TimeUnit.NANOSECONDS.convert(time));
    } catch (InterruptedException e) {
      throw interrupted();
    }
  }

  public static void sleep(Deadline until) throws InterruptedIOException {
    sleep(Duration.ofNanos(until.remainingNanos()));
  }

  /**
   * Restores the interrupt status after an {@link InterruptedException}, and returns its report.
   */
  public static InterruptedIOException interrupted() {
    Thread.currentThread().interrupt();
    return new InterruptedIOException("interrupted");
  }
}
