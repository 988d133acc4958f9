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
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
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

  /** A program that loops on a test would keep the rank that it waits for off the core. */
  private static final int TESTS_PER_YIELD = 8;

  /** How long the progress thread pauses after the program has made progress itself. */
  private static final long PAUSE_NANOS = 1_000_000;

  private final ReentrantLock lock = new ReentrantLock();
  private final Condition changed = lock.newCondition();
  private final Poller<PollTarget> poller;

  /** For the polling thread. */
  private final List<PollTarget> ready = new ArrayList<>();

  private final Poller.Handler<PollTarget> collector = (peer, _, _) -> ready.add(peer);

  // Guarded by the lock.
  private final List<BackgroundTask> tasks = new ArrayList<>();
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
    try {
      if ((polling || sleepers > 0 || !tasks.isEmpty()) && lock.getHoldCount() == 1) {
        advanceTasks();
        publish();
      }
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
    BackgroundTask background = new BackgroundTask(task);
    lock();
    try {
      tasks.add(background);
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

  private void block(ProgressTask task) {
    if (advancing) {
      throw new Fault(ErrorClass.OTHER, "a user's operation cannot wait for communication");
    }
    boolean interrupted = false;
    try {
      while (!advanceAll(task)) {
        if (polling) {
          publish();
          sleepers++;
          changed.awaitUninterruptibly();
          sleepers--;
        } else if (waits % WAITS_PER_ROUND == 0 || !readExpected()) {
          interrupted |= Thread.interrupted();
          poll(POLL_TIMEOUT);
        }
      }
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
    while (peer != null && peer.isConnected()) {
      peer.serve();
      if (events + dataEvents != seen) {
        return true;
      }
      if (lock.hasQueuedThreads() || !spinner.spin()) {
        break;
      }
    }
    expected = null;
    return false;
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
        int holds = release();
        Thread.yield();
        reacquire(holds);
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
    if (advancing || tasks.isEmpty()) {
      return;
    }
    advancing = true;
    try {
      while (eventsAdvanced != events) {
        eventsAdvanced = events;
        for (int i = 0; i < tasks.size(); i++) {
          if (tasks.get(i).run()) {
            tasks.remove(i--);
            signalEvent();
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
      changed.signalAll();
    }
    if (changedSince && polling) {
      poller.wakeup();
    }
  }

  private void poll(Duration timeout) {
    publish();
    polling = true;
    int holds = release();
    IOException broken = null;
    try {
      poller.poll(timeout, collector);
    } catch (InterruptedIOException e) {
      // The flag is still set, and the caller keeps it.
    } catch (IOException e) {
      broken = e;
    } finally {
      reacquire(holds);
      polling = false;
    }
    if (broken != null) {
      fail(new Fault(ErrorClass.OTHER, "cannot wait for messages: " + Text.reason(broken), broken));
    }
    while (!ready.isEmpty()) {
      ready.removeLast().serve();
    }
  }

  private int release() {

    int holds = lock.getHoldCount();
    for (int i = 0; i < holds; i++) {
      lock.unlock();
    }
    return holds;
  }

  private void reacquire(int holds) {
    for (int i = 0; i < holds; i++) {
      lock.lock();
    }
  }

  /** The progress thread's work, until the engine fails or closes. */
  public void runProgressThread() {
    while (true) {
      LockSupport.parkNanos(PAUSE_NANOS);
      lock();
      try {
        int seen = waits;
        block(() -> waits != seen && failure == null);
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
