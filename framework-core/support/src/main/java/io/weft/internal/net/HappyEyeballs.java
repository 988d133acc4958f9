package io.weft.internal.net;

import io.weft.internal.lifecycle.Threads;
import io.weft.internal.text.Text;
import io.weft.spi.Deadline;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadFactory;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Runs connection attempts with staggered starts and keeps the first that succeeds, in the manner
 * of Happy Eyeballs. An attempt starts when the previous one has failed or used up its head start.
 * An instance runs once.
 *
 * @param <T> the connection
 */
public final class HappyEyeballs<T> {
  /** Opens one connection on a thread of its own, which is interrupted when the race ends. */
  public interface Connector<T> {
    T connect(Attempt attempt) throws IOException;
  }

  /** The state of one connection attempt. */
  public static final class Attempt {
    private final HappyEyeballs<?> race;

    // Guarded by the race.
    private Deadline headStart = Deadline.NONE;
    private @Nullable IOException failure;

    private Attempt(HappyEyeballs<?> race) {
      this.race = race;
    }

    /** Delays the next attempt until that long from now, unless it has started. */
    public void extendHeadStart(Duration time) {
      synchronized (race) {
        headStart = race.deadline.atMost(time);
      }
    }

    /**
     * Records a failure. A connector calls this only if it wants to retry; otherwise it throws.
     *
     * @return whether the race goes on, because another attempt has not failed yet
     */
    public boolean reportFailure(IOException cause) {
      synchronized (race) {
        if (!race.finished) {
          failure = cause;
          race.notifyAll();
        }
        return !race.finished && !race.allFailed();
      }
    }

    /** Returns the last failure before the race ended, if there was one. */
    public Optional<IOException> failure() {
      synchronized (race) {
        return Optional.ofNullable(failure);
      }
    }
  }

  private record Entry<T>(Attempt attempt, Connector<T> connector, Runnable outOfMemory) {}

  private final Duration headStart;
  private final Deadline deadline;
  private final ThreadFactory threads;
  private final Consumer<T> closer;

  // Guarded by this.
  private final List<Entry<T>> entries = new ArrayList<>();
  private @Nullable T winner;
  private boolean finished;

  /**
   * Creates a race with no attempts.
   *
   * @param closer closes a connection that opened but did not win
   */
  public HappyEyeballs(
      Duration headStart, Deadline deadline, ThreadFactory threads, Consumer<T> closer) {
    this.headStart = headStart;
    this.deadline = deadline;
    this.threads = threads;
    this.closer = closer;
  }

  /** Adds an attempt, which starts after those that were added before. */
  public synchronized Attempt add(Connector<T> connector) {
    Attempt attempt = new Attempt(this);
    entries.add(
        new Entry<>(
            attempt,
            connector,
            () -> attempt.reportFailure(new IOException("memory has run out"))));
    return attempt;
  }

  /** Returns the first connection, or nothing once all attempts have failed or time is up. */
  public synchronized Optional<T> run() throws InterruptedIOException {
    List<Thread> started = new ArrayList<>();
    try {
      for (int i = 0; i < entries.size() && winner == null; i++) {
        Entry<T> entry = entries.get(i);
        Attempt attempt = entry.attempt();
        attempt.extendHeadStart(headStart);
        started.add(threads.newThread(() -> connect(entry)));
        started.getLast().start();
        while (winner == null && attempt.failure == null && !attempt.headStart.expired()) {
          wait(attempt.headStart.timeoutMillis());
        }
      }
      while (winner == null && !allFailed() && !deadline.expired()) {
        wait(deadline.timeoutMillis());
      }
      return Optional.ofNullable(winner);
    } catch (InterruptedException e) {
      Optional.ofNullable(winner).ifPresent(closer);
      throw Threads.interrupted();
    } finally {
      finished = true;
      started.forEach(Thread::interrupt);
    }
  }

  private void connect(Entry<T> entry) {
    try {
      T connection = entry.connector().connect(entry.attempt());
      if (!tryWin(connection)) {
        closer.accept(connection);
      }
    } catch (IOException e) {
      entry.attempt().reportFailure(e);
    } catch (RuntimeException | LinkageError e) {
      entry.attempt().reportFailure(new IOException(Text.reason(e), e));
    } catch (OutOfMemoryError e) {
      // The race may have no deadline, so it must learn of this once memory is back.
      Threads.retryIfOutOfMemory(entry.outOfMemory());
    }
  }

  private synchronized boolean tryWin(T connection) {
    if (finished || winner != null) {
      return false;
    }
    winner = connection;
    notifyAll();
    return true;
  }

  private synchronized boolean allFailed() {
    return entries.stream().allMatch(entry -> entry.attempt().failure != null);
  }
}
