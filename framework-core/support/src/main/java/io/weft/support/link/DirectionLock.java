package io.weft.support.link;

import io.weft.spi.Deadline;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * A lock that is nearly always free, and is not reentrant. Unlike the JDK's it needs no fence to be
 * released, and on shared memory every fence shows in a message's time.
 *
 * <p>So a thread that is leaving can miss one that has just begun to wait. That one looks again
 * after a moment, and from then on is sure to be seen.
 */
final class DirectionLock {
  private static final long FIRST_RETRY_NANOS = 50_000;
  private static final long LATER_RETRY_NANOS = 1_000_000_000;

  private final AtomicBoolean locked = new AtomicBoolean();

  /** Lines up the threads that wait. Its holder is the {@link #firstWaiter}. */
  private final ReentrantLock waiterQueue = new ReentrantLock();

  private volatile @Nullable Thread firstWaiter;

  /** Takes the turn if it is free and nobody waits for it. */
  boolean tryLock() {
    return firstWaiter == null && locked.compareAndSet(false, true);
  }

  /** Waits for the turn, and tells whether it came in time. */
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
