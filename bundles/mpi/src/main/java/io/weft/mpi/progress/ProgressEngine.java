package io.weft.mpi.progress;

import io.weft.Connection;
import io.weft.Poller;
import io.weft.internal.poll.Spinner;
import io.weft.internal.text.Text;
import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The engine's lock, and the loop that waits for communication. One waiting thread polls the
 * connections for all, without the lock. Other waiting threads sleep until there is an event, or
 * until that thread has stopped polling.
 */
public final class ProgressEngine {
  private static final Duration POLL_TIMEOUT = Duration.ofDays(1);

  /** Every so many waits poll all peers, however promptly the expected one answers. */
  private static final int WAITS_PER_ROUND = 256;

  /** So that a round trip between distant cores ends before the spinner first yields. */
  private static final int READS_PER_SPIN = 3;

  /** A program that loops on a test would keep the rank that it waits for off the core. */
  private static final int TESTS_PER_YIELD = 8;

  /** How long the progress thread pauses after the program has made progress itself. */
  private static final long PAUSE_NANOS = 1_000_000;

  private final EngineLock lock = new EngineLock();
  private final Poller<PollTarget> poller;

  /** For the polling thread. */
  private final List<PollTarget> ready = new ArrayList<>();

  private final Poller.Handler<PollTarget> collector = (peer, _, _) -> ready.add(peer);

  // Guarded by the lock. A background task is runnable, suspended, or advanced after every event.
  private final ArrayDeque<BackgroundTask> runnable = new ArrayDeque<>();
  private final ArrayDeque<BackgroundTask> polled = new ArrayDeque<>();
  private int backgroundTasks;
  private final Spinner spinner = Spinner.brief();
  private long events;
  private long eventsAdvanced;
  private long eventsPublished;
  private long dataEvents;
  private boolean advancing;
  private boolean polling;
  private int sleepers;
  private int waits;
  private int failedTests;
  private @Nullable PollTarget expected;
  private @Nullable Fault failure;

  /** Takes over a poller, which {@link #close} closes. */
  public ProgressEngine(Poller<PollTarget> poller) {
    this.poller = poller;
  }

  /** Adds a connection to those that are polled. */
  public Poller.Key register(Connection connection, PollTarget peer) {
    return poller.register(connection, peer);
  }

  public void lock() {
    lock.lock();
  }

  /** Releases the lock. The outermost release first advances tasks and wakes waiting threads. */
  public void unlock() {
    if (lock.isOutermost() && (polling || sleepers > 0 || backgroundTasks > 0)) {
      advanceAndUnlock();
    } else {
      lock.unlock();
    }
  }

  private void advanceAndUnlock() {
    try {
      advanceTasks();
      publish();
    } finally {
      lock.unlock();
    }
  }

  public void runLocked(Runnable work) {
    lock();
    try {
      work.run();
    } finally {
      unlock();
    }
  }

  /** Returns the result of {@code work}, which runs under the lock. */
  public <T extends @Nullable Object> T getLocked(Supplier<T> work) {
    lock();
    try {
      return work.get();
    } finally {
      unlock();
    }
  }

  /** Records an event for which a task may be waiting. */
  public void signalEvent() {
    events++;
  }

  /** Records that part of a long message has arrived. */
  public void signalData() {
    dataEvents++;
  }

  /** Names the peer from which the next wait probably needs a frame. */
  public void expect(@Nullable PollTarget peer) {
    expected = peer;
  }

  /** Makes every wait for unfinished work throw, from now on. */
  public void fail(Fault fault) {
    failure = failure != null ? failure : fault;
    signalEvent();
  }

  /** Has every thread's progress advance a task until it is finished, starting now. */
  public BackgroundTask start(ProgressTask task) {
    BackgroundTask background = new BackgroundTask(task, runnable);
    lock();
    try {
      runnable.add(background);
      backgroundTasks++;
      signalEvent();
    } finally {
      unlock();
    }
    return background;
  }

  /** Has the tasks advanced again, after an event that the engine cannot see. */
  public void wake() {
    lock();
    try {
      signalEvent();
    } finally {
      unlock();
    }
  }

  /**
   * Advances a task, and all else, until it is finished. The lock is released while it waits. An
   * interrupt does not end the wait, and is kept for later.
   *
   * @throws Fault if the job has failed
   */
  public void await(ProgressTask task) {
    lock();
    try {
      if (advanceAll(task)) {
        return;
      }
      waits++;
      if (polling) {
        signalEvent(); // Makes the progress thread stop polling.
      }
      block(task);
    } finally {
      unlock();
    }
  }

  /** Waits for a task that has just been found unfinished. */
  private void block(ProgressTask task) {
    if (advancing) {
      throw new Fault(ErrorClass.OTHER, "a user's operation cannot wait for communication");
    }
    boolean interrupted = false;
    try {
      do {
        if (polling) {
          publish();
          sleepers++;
          lock.awaitSignal();
          sleepers--;
        } else if (waits % WAITS_PER_ROUND == 0 || !readExpected()) {
          interrupted |= Thread.interrupted();
          poll(POLL_TIMEOUT);
        }
      } while (!advanceAll(task));
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  /**
   * Reading the one link that matters is quicker than asking whether it is ready. A peer that has
   * let a round trip pass is no longer expected, so that it does not hold up the others again.
   */
  private boolean readExpected() {
    PollTarget peer = expected;
    long seen = events + dataEvents;
    spinner.reset();
    for (int reads = 1; peer != null && peer.isConnected(); reads++) {
      peer.serve();
      if (events + dataEvents != seen) {
        return true;
      }
      if (!spin(reads)) {
        break;
      }
    }
    expected = null;
    return false;
  }

  /**
   * Starts a wait in which the caller, who holds the lock, reads one link itself. Returns false if
   * it has to {@link #await} instead.
   */
  public boolean beginInlineWait() {
    if (polling || advancing || (waits + 1) % WAITS_PER_ROUND == 0) {
      return false;
    }
    waits++;
    spinner.reset();
    return true;
  }

  /** Pauses after so many empty reads of one link, and tells whether to read it again. */
  public boolean spin(int reads) {
    return reads % READS_PER_SPIN != 1 || (!lock.isWanted() && spinner.spin());
  }

  /** Makes progress once, without waiting, and tells whether the task is finished. */
  @SuppressWarnings("ThreadPriorityCheck") // Only speed depends on the yield.
  public boolean test(ProgressTask task) {
    lock();
    try {
      if (advanceAll(task)) {
        return true;
      }
      if (!polling && !advancing) {
        poll(Duration.ZERO);
      }
      if (advanceAll(task)) {
        return true;
      }
      if (++failedTests % TESTS_PER_YIELD == 0 && !advancing) {
        publish();
        int holds = lock.release();
        Thread.yield();
        lock.reacquire(holds);
      }
      return false;
    } finally {
      unlock();
    }
  }

  /** Advances all work until nothing more happens, and tells whether this task is finished. */
  private boolean advanceAll(ProgressTask task) {
    long seen;
    do {
      advanceTasks();
      seen = events;
      if (task.advance()) {
        return true;
      }
    } while (seen != events);
    if (failure != null) {
      throw new Fault(failure.errorClass(), Text.reason(failure), failure);
    }
    return false;
  }

  private void advanceTasks() {
    if (backgroundTasks == 0 || advancing) {
      return;
    }
    advancing = true;
    try {
      while (eventsAdvanced != events) {
        eventsAdvanced = events;
        while (!polled.isEmpty()) {
          runnable.addFirst(polled.removeLast());
        }
        for (BackgroundTask task; (task = runnable.poll()) != null; ) {
          if (task.run()) {
            backgroundTasks--;
            signalEvent();
          } else if (!task.trySuspend()) {
            polled.add(task);
          }
        }
      }
    } finally {
      advancing = false;
    }
  }

  private void publish() {
    boolean changedSince = eventsPublished != events;
    eventsPublished = events;
    if (sleepers > 0 && (changedSince || !polling)) {
      lock.signalAll();
    }
    if (changedSince && polling) {
      poller.wakeup();
    }
  }

  private void poll(Duration timeout) {
    publish();
    polling = true;
    int holds = lock.release();
    IOException broken = null;
    try {
      poller.poll(timeout, collector);
    } catch (InterruptedIOException e) {
      // The flag is still set, and the caller keeps it.
    } catch (IOException e) {
      broken = e;
    } finally {
      lock.reacquire(holds);
      polling = false;
    }
    if (broken != null) {
      fail(new Fault(ErrorClass.OTHER, "cannot wait for messages: " + Text.reason(broken), broken));
    }
    while (!ready.isEmpty()) {
      ready.removeLast().serve();
    }
  }

  /** The progress thread's work, until the engine fails or closes. */
  public void runProgressThread() {
    while (true) {
      LockSupport.parkNanos(PAUSE_NANOS);
      lock();
      try {
        int seen = waits;
        ProgressTask callerWaits = () -> waits != seen && failure == null;
        if (!advanceAll(callerWaits)) {
          block(callerWaits);
        }
      } catch (Fault ended) {
        return;
      } finally {
        unlock();
      }
    }
  }

  public void close() {
    poller.close();
  }
}
