package io.weft.support.link;

import io.weft.Poller;
import io.weft.internal.poll.Spinner;
import io.weft.spi.Direction;
import io.weft.spi.Watch;
import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.IllegalBlockingModeException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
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
 * <p>A link is either <i>active</i>, and checked in every round, or <i>armed</i>, and ignored until
 * its watch is woken. The cost of a round therefore depends only on the busy links.
 */
public final class LinkPoller<T> implements Closeable {
  /** Rounds without progress after which a link is armed, although others keep the poller busy. */
  private static final int ROUNDS_UNTIL_ARMED = 4096;

  /** A select is a system call, which would slow down links that are in memory. */
  private static final int ROUNDS_PER_SELECT = 16;

  /** A socket is seen only by a select, so a link that is always ready must not delay it long. */
  private static final int ROUNDS_PER_SELECT_WITH_SOCKETS = 3;

  /** Answers as {@link io.weft.spi.Link#ready} does for one direction, and never throws. */
  private interface Readiness {
    boolean ready(Watch watch);
  }

  private final Parker parker = new Parker();
  private final Spinner spinner;
  private final Set<LinkEntry> entries = ConcurrentHashMap.newKeySet();
  private volatile int roundsPerSelect = ROUNDS_PER_SELECT;
  private volatile boolean wokenUp;
  private volatile boolean closed;

  /** Entries that become active in the next round. Guarded by itself. */
  private final ArrayDeque<Entry> activating = new ArrayDeque<>();

  private volatile boolean anyActivating;

  // For the polling thread.
  private final List<Entry> active = new ArrayList<>();
  private int roundsSinceSelect;
  private boolean activeChannel;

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

  Poller.Key register(LinkState state, LinkDirection reader, LinkDirection writer, T attachment) {
    LinkEntry entry = new LinkEntry(state, reader, writer, attachment);
    if (!state.observer.compareAndSet(null, entry)) {
      throw new IllegalStateException("the connection is registered with a poller already");
    }
    state.pollerParkers.removeIf(other -> other.equals(parker) || other.isClosed());
    state.pollerParkers.add(parker);
    entries.add(entry);
    entry.interest(true, false);
    return entry;
  }

  /** As {@link Poller#register(SocketChannel, Object)}. */
  public Poller.Key register(SocketChannel socket, T attachment) {
    if (socket.isBlocking()) {
      throw new IllegalBlockingModeException();
    }
    roundsPerSelect = ROUNDS_PER_SELECT_WITH_SOCKETS;
    Entry entry = new SocketEntry(socket, attachment);
    entry.interest(true, false);
    return entry;
  }

  private static Readiness readiness(SocketChannel socket, int operation) {
    return watch -> {
      try {
        watch.channel(socket, operation);
        return false;
      } catch (IOException reportedByTheNextCall) {
        return true;
      }
    };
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
      if (activeChannel || ++roundsSinceSelect >= roundsPerSelect) {
        roundsSinceSelect = 0;
        parker.pollChannels();
      }
      int ready = round(sleeping, handler);
      if (ready == 0 && !timeout.isPositive()) {
        // That round may have been the first to name a channel.
        parker.pollChannels();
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
        if (!anyActivating && parker.park(left)) {
          roundsSinceSelect = 0;
        }
      }
    }
  }

  /** Checks each active link once, and arms those that have been idle for long enough. */
  private int round(boolean sleeping, Poller.Handler<T> handler) throws IOException {
    admit();
    activeChannel = false;
    int ready = 0;
    for (int i = active.size() - 1; i >= 0; i--) {
      Entry entry = active.get(i);
      boolean arming = sleeping || !entry.live() || ++entry.idleRounds > ROUNDS_UNTIL_ARMED;
      if (arming) {
        // Cleared before the last check, so that a wake-up during that check is not lost.
        entry.listed.set(false);
      }
      boolean readable = entry.reader.ready(arming);
      boolean writable = entry.writer.ready(arming);
      boolean idle = !readable && !writable;
      if (arming && (idle || entry.listed.getAndSet(true))) {
        active.set(i, active.getLast());
        active.removeLast();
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
    if (anyActivating) {
      synchronized (activating) {
        anyActivating = false;
        for (Entry entry; (entry = activating.poll()) != null; ) {
          entry.idleRounds = 0;
          active.add(entry);
        }
      }
    }
  }

  /** As {@link Poller#wakeup}. */
  public void wakeup() {
    wokenUp = true;
    parker.wakeUp();
  }

  @Override
  public void close() {
    closed = true;
    entries.forEach(Entry::cancel);
    parker.close();
  }

  private abstract class Entry implements Poller.Key {
    final T attachment;
    final DirectionWatch reader;
    final DirectionWatch writer;

    /** Whether it is active or about to become so. */
    final AtomicBoolean listed = new AtomicBoolean();

    volatile boolean cancelled;
    int idleRounds;

    Entry(Readiness reader, Readiness writer, T attachment) {
      this.reader = new DirectionWatch(reader);
      this.writer = new DirectionWatch(writer);
      this.attachment = attachment;
    }

    /** Returns whether its owner has not closed it. */
    abstract boolean inUse();

    abstract void unregister();

    boolean live() {
      return !cancelled && inUse();
    }

    void activate() {
      if (!listed.get() && !listed.getAndSet(true)) {
        synchronized (activating) {
          activating.add(this);
          anyActivating = true;
        }
        parker.wakeUp();
      }
    }

    @Override
    public void interest(boolean read, boolean write) {
      reader.wanted = read;
      writer.wanted = write;
      activate();
    }

    @Override
    public void cancel() {
      cancelled = true;
      unregister();
      activate();
    }

    private final class DirectionWatch implements Watch {
      final Readiness direction;
      volatile boolean wanted;
      volatile boolean woken;
      boolean arming;

      DirectionWatch(Readiness direction) {
        this.direction = direction;
      }

      boolean ready(boolean arm) {
        if (!wanted || !live()) {
          return false;
        }
        if (woken) {
          woken = false;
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
        activeChannel |= !arming;
        parker.channel(channel, operation, this);
      }

      @Override
      public void descriptor(int fd) throws IOException {
        parker.descriptor(fd, this);
      }

      @Override
      public void wake() {
        woken = true;
        activate();
      }
    }
  }

  private final class LinkEntry extends Entry implements LinkState.Observer {
    private final LinkState state;

    LinkEntry(LinkState state, LinkDirection reader, LinkDirection writer, T attachment) {
      super(reader::ready, writer::ready, attachment);
      this.state = state;
    }

    @Override
    boolean inUse() {
      return !state.closed.get() || state.failureReason != null;
    }

    @Override
    void unregister() {
      entries.remove(this);
      state.observer.compareAndSet(this, null);
    }

    @Override
    public void touched(Direction direction) {
      if ((direction == Direction.READ ? reader : writer).wanted) {
        activate();
      }
    }

    @Override
    public void closed() {
      entries.remove(this);
      activate();
    }
  }

  private final class SocketEntry extends Entry {
    private final SocketChannel socket;

    SocketEntry(SocketChannel socket, T attachment) {
      super(
          readiness(socket, SelectionKey.OP_READ),
          readiness(socket, SelectionKey.OP_WRITE),
          attachment);
      this.socket = socket;
    }

    @Override
    boolean inUse() {
      return socket.isOpen();
    }

    @Override
    void unregister() {
      parker.forget(socket);
    }
  }
}
