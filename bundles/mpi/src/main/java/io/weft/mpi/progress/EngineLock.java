package io.weft.mpi.progress;

import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * A reentrant lock with one condition. Unlike {@link ReentrantLock} it counts nested holds without
 * a memory fence, so a call pays for its outermost hold alone.
 */
final class EngineLock {
  private final ReentrantLock lock = new ReentrantLock();
  private final Condition changed = lock.newCondition();

  /** A thread that reads it without the lock can be wrong about any thread but itself. */
  private @Nullable Thread owner;

  private int holds;

  @SuppressWarnings("ReferenceEquality")
  void lock() {
    if (owner == Thread.currentThread()) {
      holds++;
    } else {
      reacquire(1);
    }
  }

  void unlock() {
    if (holds == 1) {
      release();
    } else {
      holds--;
    }
  }

  /** Tells whether the next {@link #unlock} frees it. */
  boolean isOutermost() {
    return holds == 1;
  }

  boolean isWanted() {
    return lock.hasQueuedThreads();
  }

  /** Frees it however often it is held, and returns that number for {@link #reacquire}. */
  int release() {
    int held = holds;
    owner = null;
    lock.unlock();
    return held;
  }

  @SuppressWarnings("LockNotBeforeTry") // The caller unlocks it.
  void reacquire(int held) {
    lock.lock();
    owner = Thread.currentThread();
    holds = held;
  }

  /** Frees it until the next {@link #signalAll}, or a spurious wake-up. */
  @SuppressWarnings("WaitNotInLoop") // The caller has the loop.
  void awaitSignal() {
    int held = holds;
    owner = null;
    changed.awaitUninterruptibly();
    owner = Thread.currentThread();
    holds = held;
  }

  void signalAll() {
    changed.signalAll();
  }
}
