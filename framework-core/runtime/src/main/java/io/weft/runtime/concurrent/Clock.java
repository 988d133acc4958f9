package io.weft.runtime.concurrent;

import io.weft.internal.lifecycle.Threads;
import java.io.InterruptedIOException;
import java.time.Duration;

/**
 * The monotonic time of the runtime's own timers, which tests replace. A {@code Deadline} that is
 * passed to a component always runs on real time.
 */
public interface Clock {
  Clock SYSTEM = System::nanoTime;

  long nanos();

  /** Waits at most that long on a monitor that the caller holds. It may return early. */
  @SuppressWarnings("WaitNotInLoop") // The callers loop.
  default void await(Object monitor, long nanos) throws InterruptedIOException {
    try {
      // With a timeout, the JDK can lose a virtual thread that waits while the heap is full.
      monitor.wait(nanos > Long.MAX_VALUE / 2 ? 0 : Math.max(1, Math.ceilDiv(nanos, 1_000_000L)));
    } catch (InterruptedException e) {
      throw Threads.interrupted();
    }
  }

  default void sleep(Duration time) throws InterruptedIOException {
    Object monitor = new Object();
    long end = nanos() + time.toNanos();
    synchronized (monitor) {
      for (long left; (left = end - nanos()) > 0; ) {
        await(monitor, left);
      }
    }
  }

  /** Returns whether {@code time} has passed since the clock showed {@code startNanos}. */
  default boolean hasPassed(Duration time, long startNanos) {
    return nanos() - startNanos >= time.toNanos();
  }
}
