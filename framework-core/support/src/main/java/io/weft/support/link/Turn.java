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
final class Turn {
  private static final long FIRST_LOOK_NANOS = 50_000;
  private static final long LATER_LOOKS_NANOS = 1_000_000_000;

  private final AtomicBoolean taken = new AtomicBoolean();

  /** Lines up the threads that wait. Its holder is the {@link #next}. */
  private final ReentrantLock line = new ReentrantLock();

  private volatile @Nullable Thread next;

  /** Takes the turn if it is free and nobody waits for it. */
  boolean tryTake() {
    return next == null && taken.compareAndSet(false, true);
  }

  /** Waits for the turn, and tells whether it came in time. */
  boolean take(Deadline deadline) throws InterruptedException {
    if (!line.tryLock(deadline.remainingNanos(), TimeUnit.NANOSECONDS)) {
      return false;
    }
    next = Thread.currentThread();
    try {
      for (long nap = FIRST_LOOK_NANOS;
          !taken.compareAndSet(false, true);
          nap = LATER_LOOKS_NANOS) {
        if (Thread.interrupted()) {
          throw new InterruptedException();
        }
        if (deadline.expired()) {
          return false;
        }
        LockSupport.parkNanos(this, Math.min(nap, deadline.remainingNanos()));
      }
      return true;
    } finally {
      next = null;
      line.unlock();
    }
  }

  void takeUninterruptibly() {
    boolean interrupted = false;
    for (boolean mine = tryTake(); !mine; ) {
      try {
        mine = take(Deadline.NONE);
      } catch (InterruptedException e) {
        interrupted = true;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  void leave() {
    taken.setRelease(false);
    Thread waiting = next;
    if (waiting != null) {
      LockSupport.unpark(waiting);
    }
  }
}
