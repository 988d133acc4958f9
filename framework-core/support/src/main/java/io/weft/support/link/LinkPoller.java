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
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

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
  private static final int ROUNDS_PER_SELECT_WITH_SOCKETS = 4;

  /** Enough for a message to reach its stream, and for the answer to be written. */
  private static final int MAX_POLLS_DEFERRED = 3;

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
  private volatile @Nullable Loop loop;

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
    return add(new LinkEntry(state, reader, writer, attachment));
  }

  private LinkEntry add(LinkEntry entry) {
    LinkState state = entry.state;
    if (!state.observer.compareAndSet(null, entry)) {
      throw new IllegalStateException("the connection is registered with a poller already");
    }
    state.pollerParkers.removeIf(other -> other.equals(parker) || other.isClosed());
    state.pollerParkers.add(parker);
    entries.add(entry);
    entry.interest(true, false);
    // Either may have been closed before it could see the entry.
    if (closed) {
      entry.cancel();
    } else if (state.closed.get()) {
      entry.closed();
    }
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

  /** As {@link Poller#dedicate}. */
  public synchronized void dedicate() {
    if (loop == null) {
      loop = new Loop();
    }
  }

  static @Nullable EventLoop loopOf(Watch watch) {
    return watch instanceof LoopWatch polled ? polled.loop() : null;
  }

  /** As {@link Poller#poll}. */
  public int poll(Duration timeout, Poller.Handler<T> handler) throws IOException {
    Loop dedicated = loop;
    if (dedicated != null) {
      dedicated.beginPoll();
    }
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
      if (ready == 0 && dedicated != null) {
        dedicated.runDeferred();
      }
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
        boolean firstSleep = !started;
        started = true;
        long left = TimeUnit.NANOSECONDS.convert(timeout) - (now - startNanos);
        if (left <= 0) {
          return 0;
        }
        if (firstSleep && dedicated != null && dedicated.pollBriefly(now)) {
          continue;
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
        entry.report(handler, readable, writable);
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

  private interface LoopWatch extends Watch {
    @Nullable EventLoop loop();
  }

  private final class Loop implements EventLoop {
    private volatile @Nullable Thread thread;

    // For the polling thread.
    private final SequencedSet<Runnable> deferred = new LinkedHashSet<>();
    private final BusyPollPolicy busyPolling = new BusyPollPolicy();
    private int pollsDeferred;

    /** Returns whether the wait is over. It yields, since the answer may need this core. */
    @SuppressWarnings("ThreadPriorityCheck") // Only speed depends on the yield.
    boolean pollBriefly(long startNanos) throws IOException {
      if (anyActivating || !Spinner.mayPollAdaptively() || !busyPolling.shouldPoll()) {
        return false;
      }
      long nanos;
      do {
        Thread.yield();
        parker.pollChannels();
        nanos = System.nanoTime() - startNanos;
      } while (!anyActivating && !wokenUp && nanos < BusyPollPolicy.LIMIT_NANOS);
      roundsSinceSelect = 0;
      boolean hit = anyActivating || wokenUp;
      busyPolling.polled(nanos, hit);
      return hit;
    }

    void beginPoll() {
      if (!Thread.currentThread().equals(thread)) {
        thread = Thread.currentThread();
      }
      if (!deferred.isEmpty() && ++pollsDeferred >= MAX_POLLS_DEFERRED) {
        runDeferred();
      }
    }

    void runDeferred() {
      pollsDeferred = 0;
      while (!deferred.isEmpty()) {
        deferred.removeFirst().run();
      }
    }

    @Override
    public boolean defer(Runnable task) {
      boolean possible = Thread.currentThread().equals(thread) && !closed;
      if (possible) {
        deferred.add(task);
      }
      return possible;
    }

    @Override
    public Poller.Key register(BlockingLink link, Client client) {
      return add(new ClientEntry(link, client));
    }
  }

  private abstract class Entry implements Poller.Key {
    final @Nullable T attachment;
    final DirectionWatch reader;
    final DirectionWatch writer;

    /** Whether it is active or about to become so. */
    final AtomicBoolean listed = new AtomicBoolean();

    volatile boolean cancelled;
    int idleRounds;

    Entry(Readiness reader, Readiness writer, @Nullable T attachment) {
      this.reader = new DirectionWatch(reader);
      this.writer = new DirectionWatch(writer);
      this.attachment = attachment;
    }

    /** Returns whether its owner has not closed it. */
    abstract boolean inUse();

    abstract void unregister();

    @SuppressWarnings("NullAway") // Only a client's entry lacks what the caller attached.
    void report(Poller.Handler<T> handler, boolean readable, boolean writable) throws IOException {
      handler.ready(attachment, readable, writable);
    }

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

    private final class DirectionWatch implements LoopWatch {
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
      public @Nullable EventLoop loop() {
        return loop;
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

  private class LinkEntry extends Entry implements LinkState.Observer {
    private final LinkState state;

    LinkEntry(LinkState state, LinkDirection reader, LinkDirection writer, @Nullable T attachment) {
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

  private final class ClientEntry extends LinkEntry {
    private final EventLoop.Client client;

    ClientEntry(BlockingLink link, EventLoop.Client client) {
      super(link.state, link.reader, link.writer, null);
      this.client = client;
    }

    @Override
    void report(Poller.Handler<T> handler, boolean readable, boolean writable) {
      client.ready(readable, writable);
    }

    @Override
    void unregister() {
      super.unregister();
      client.cancelled();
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
