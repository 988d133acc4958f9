package io.weft.support.link;

import io.weft.spi.Deadline;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * A non-reentrant lock for one direction of a link, which is almost never contended. Unlike the
 * JDK's locks it is released without a memory fence, which would add measurably to the latency of
 * shared memory.
 *
 * <p>An unlocking thread can therefore miss a thread that has just begun to wait. The waiter
 * retries after 50 µs, and is certain to be seen from then on.
 */
final class DirectionLock {
  private static final long FIRST_RETRY_NANOS = 50_000;
  private static final long LATER_RETRY_NANOS = 1_000_000_000;

  private final AtomicBoolean locked = new AtomicBoolean();

  /** Queues the waiting threads. Its holder is the {@link #firstWaiter}. */
  private final ReentrantLock waiterQueue = new ReentrantLock();

  private volatile @Nullable Thread firstWaiter;

  /** Takes the lock if it is free and no thread is waiting for it. */
  boolean tryLock() {
    return firstWaiter == null && locked.compareAndSet(false, true);
  }

  /** Waits for the lock, and returns false at the deadline. */
  boolean lock(Deadline deadline) throws InterruptedException {
    if (!waiterQueue.tryLock(deadline.remainingNanos(), TimeUnit.NANOSECONDS)) {
      return false;
    }
    firstWaiter = Thread.currentThread();
    try {
      for (long parkNanos = FIRST_RETRY_NANOS;
          !locked.compareAndSet(false, true);
          parkNanos = LATER_RETRY_NANOS) {
        if (Thread.interrupted()) {
          throw new InterruptedException();
        }
        if (deadline.expired()) {
          return false;
        }
        LockSupport.parkNanos(this, Math.min(parkNanos, deadline.remainingNanos()));
      }
      return true;
    } finally {
      firstWaiter = null;
      waiterQueue.unlock();
    }
  }

  void lockUninterruptibly() {
    boolean interrupted = false;
    for (boolean mine = tryLock(); !mine; ) {
      try {
        mine = lock(Deadline.NONE);
      } catch (InterruptedException e) {
        interrupted = true;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  void unlock() {
    locked.setRelease(false);
    Thread waiting = firstWaiter;
    if (waiting != null) {
      LockSupport.unpark(waiting);
    }
  }
}
