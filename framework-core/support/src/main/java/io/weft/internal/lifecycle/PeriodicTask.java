package io.weft.internal.lifecycle;

import java.time.Duration;
import java.util.concurrent.CountDownLatch;

/**
 * An action that one of the process's two timer threads runs again and again, with a pause before
 * each run. A run that fails, for lack of memory too, does not end the task.
 *
 * <p>Use this in place of a virtual thread that sleeps in a loop. JDK 25 allocates the timeout of a
 * virtual thread after it has left its carrier. If the heap is full then, that thread never runs
 * again, and no interrupt reaches it.
 */
public final class PeriodicTask {
  private static final TimerThread PROMPT = new TimerThread("weft-timer");
  private static final TimerThread FILES = new TimerThread("weft-file-timer");

  private final TimerThread timer;
  private final TimerThread.Entry entry;

  private PeriodicTask(TimerThread timer, Duration pause, Runnable action) {
    this.timer = timer;
    this.entry = new TimerThread.Entry(pause.toNanos(), true, action);
  }

  /** Returns an unstarted task, whose action waits neither for a peer nor for a file system. */
  public static PeriodicTask of(Duration pause, Runnable action) {
    return new PeriodicTask(PROMPT, pause, action);
  }

  /** Returns an unstarted task that may use files. A mount that hangs delays only such tasks. */
  public static PeriodicTask usingFiles(Duration pause, Runnable action) {
    return new PeriodicTask(FILES, pause, action);
  }

  /**
   * Sleeps until the timer wakes the caller. This is for a loop whose work may block: on a full
   * heap its virtual thread gets an error here, and is not lost.
   */
  public static void sleep(Duration time) throws InterruptedException {
    CountDownLatch over = new CountDownLatch(1);
    TimerThread.Entry alarm = new TimerThread.Entry(time.toNanos(), false, over::countDown);
    PROMPT.add(alarm);
    try {
      over.await();
    } catch (InterruptedException e) {
      PROMPT.remove(alarm);
      throw e;
    }
  }

  /** Begins the first pause, unless the task has been started or cancelled before. */
  public PeriodicTask start() {
    timer.add(entry);
    return this;
  }

  /** Ends the task for good, without waiting for a run that has begun. */
  public void cancel() {
    timer.remove(entry);
  }

  /**
   * Ends the task, and waits for a run that has begun, until the timeout or an interrupt. It does
   * not wait if the action itself calls it.
   */
  public void cancelAndWait(Duration timeout) {
    timer.remove(entry);
    timer.awaitRun(entry, timeout);
  }
}
