package io.weft.support.link;

import io.weft.Poller;
import io.weft.internal.poll.Spinner;
import io.weft.spi.Direction;
import io.weft.spi.Watch;
import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SelectableChannel;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Waits for many links at once, as {@link Poller} describes.
 *
 * <p>Each direction of each link is <i>hot</i>, and then asked on every round, or <i>armed</i>, and
 * then costs nothing until it rings. So a round takes time for the busy links alone.
 */
public final class LinkPoller<T> implements Closeable {
  /** Rounds without progress after which a link is armed, although others keep the poller busy. */
  private static final int ROUNDS_UNTIL_ARMED = 4096;

  /** A look at the selector is a system call, which would slow down links that live in memory. */
  private static final int ROUNDS_PER_GLANCE = 16;

  private final Alarm alarm = new Alarm();
  private final Spinner spinner;
  private final Set<Entry> entries = ConcurrentHashMap.newKeySet();
  private volatile boolean wokenUp;
  private volatile boolean closed;

  /** Entries that ask to become hot. Guarded by itself. */
  private final ArrayDeque<Entry> warming = new ArrayDeque<>();

  private volatile boolean anyWarming;

  // For the polling thread.
  private final List<Entry> hot = new ArrayList<>();
  private int rounds;
  private boolean hotChannel;

  private LinkPoller(Spinner spinner) {
    this.spinner = spinner;
  }

  /** Creates a poller that busy-polls before it sleeps, for the lowest latency. */
  public static <T> LinkPoller<T> spinning() {
    return new LinkPoller<>(Spinner.eager());
  }

  /** Creates a poller that yields its core between polls, for a background thread. */
  public static <T> LinkPoller<T> yielding() {
    return new LinkPoller<>(Spinner.yielding());
  }

  Poller.Key register(Custody custody, Lane reader, Lane writer, T attachment) {
    Entry entry = new Entry(custody, reader, writer, attachment);
    if (!custody.observer.compareAndSet(null, entry)) {
      throw new IllegalStateException("the connection is registered with a poller already");
    }
    custody.alarms.removeIf(other -> other.equals(alarm) || other.isClosed());
    custody.alarms.add(alarm);
    entries.add(entry);
    entry.interest(true, false);
    return entry;
  }

  /** As {@link Poller#poll}. */
  public int poll(Duration timeout, Poller.Handler<T> handler) throws IOException {
    spinner.reset();
    boolean started = false;
    long startNanos = 0;
    while (true) {
      if (closed) {
        throw new ClosedChannelException();
      }
      boolean sleeping = timeout.isPositive() && !spinner.spin();
      if (hotChannel || ++rounds % ROUNDS_PER_GLANCE == 0) {
        alarm.glance();
      }
      int ready = round(sleeping, handler);
      if (ready == 0 && !timeout.isPositive()) {
        // That round may have been the first to name a channel.
        alarm.glance();
        return round(false, handler);
      }
      if (ready > 0) {
        return ready;
      }
      if (wokenUp) {
        wokenUp = false;
        return 0;
      }
      if (sleeping) {
        if (Thread.currentThread().isInterrupted()) {
          throw new InterruptedIOException("poll interrupted");
        }
        long now = System.nanoTime();
        startNanos = started ? startNanos : now;
        started = true;
        long left = TimeUnit.NANOSECONDS.convert(timeout) - (now - startNanos);
        if (left <= 0) {
          return 0;
        }
        if (!anyWarming) {
          alarm.sleep(left);
        }
      }
    }
  }

  /** Asks each hot link once, and arms those that have been idle for long enough. */
  private int round(boolean sleeping, Poller.Handler<T> handler) throws IOException {
    admit();
    hotChannel = false;
    int ready = 0;
    for (int i = hot.size() - 1; i >= 0; i--) {
      Entry entry = hot.get(i);
      boolean arming = sleeping || !entry.live() || ++entry.idleRounds > ROUNDS_UNTIL_ARMED;
      if (arming) {
        // Before the last look, so that a ring during it is not missed.
        entry.listed.set(false);
      }
      boolean readable = entry.reader.ready(arming);
      boolean writable = entry.writer.ready(arming);
      boolean idle = !readable && !writable;
      if (arming && (idle || entry.listed.getAndSet(true))) {
        hot.set(i, hot.getLast());
        hot.removeLast();
      }
      if (!idle) {
        entry.idleRounds = 0;
        ready++;
        handler.ready(entry.attachment, readable, writable);
      }
    }
    return ready;
  }

  private void admit() {
    if (anyWarming) {
      synchronized (warming) {
        anyWarming = false;
        for (Entry entry; (entry = warming.poll()) != null; ) {
          entry.idleRounds = 0;
          hot.add(entry);
        }
      }
    }
  }

  /** As {@link Poller#wakeup}. */
  public void wakeup() {
    wokenUp = true;
    alarm.ring();
  }

  @Override
  public void close() {
    closed = true;
    entries.forEach(Entry::cancel);
    alarm.close();
  }

  private final class Entry implements Poller.Key, Custody.Observer {
    final Custody custody;
    final T attachment;
    final Half reader;
    final Half writer;

    /** Whether it is hot or warming. */
    final AtomicBoolean listed = new AtomicBoolean();

    volatile boolean cancelled;
    int idleRounds;

    Entry(Custody custody, Lane reader, Lane writer, T attachment) {
      this.custody = custody;
      this.reader = new Half(reader);
      this.writer = new Half(writer);
      this.attachment = attachment;
    }

    boolean live() {
      return !cancelled && (!custody.closed.get() || custody.verdict != null);
    }

    void warm() {
      if (!listed.get() && !listed.getAndSet(true)) {
        synchronized (warming) {
          warming.add(this);
          anyWarming = true;
        }
        alarm.ring();
      }
    }

    @Override
    public void interest(boolean read, boolean write) {
      reader.wanted = read;
      writer.wanted = write;
      warm();
    }

    @Override
    public void cancel() {
      cancelled = true;
      entries.remove(this);
      custody.observer.compareAndSet(this, null);
      warm();
    }

    @Override
    public void touched(Direction direction) {
      if ((direction == Direction.READ ? reader : writer).wanted) {
        warm();
      }
    }

    @Override
    public void closed() {
      entries.remove(this);
      warm();
    }

    private final class Half implements Watch {
      final Lane direction;
      volatile boolean wanted;
      volatile boolean rung;
      boolean arming;

      Half(Lane direction) {
        this.direction = direction;
      }

      boolean ready(boolean arm) {
        if (!wanted || !live()) {
          return false;
        }
        if (rung) {
          rung = false;
          return true;
        }
        arming = arm;
        return direction.ready(this);
      }

      @Override
      public boolean sleeping() {
        return arming;
      }

      @Override
      public void channel(SelectableChannel channel, int operation) throws IOException {
        hotChannel |= !arming;
        alarm.channel(channel, operation, this);
      }

      @Override
      public void descriptor(int fd) throws IOException {
        alarm.descriptor(fd, this);
      }

      @Override
      public void wake() {
        rung = true;
        warm();
      }
    }
  }
}
