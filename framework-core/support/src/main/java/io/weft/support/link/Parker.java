package io.weft.support.link;

import io.weft.internal.lifecycle.Resources;
import io.weft.internal.poll.DescriptorWatcher;
import io.weft.spi.Direction;
import io.weft.spi.Watch;
import java.io.IOException;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Blocks one thread until a channel or a native descriptor is ready, or until another thread wakes
 * it. It uses {@link LockSupport} until the first channel is registered.
 *
 * <p>A selector of its own saves a thread switch, and costs two descriptors. So only a few links
 * get one, and the rest use the {@link SharedSelector}. With no descriptor left for either, it
 * polls.
 */
final class Parker {
  static final int MAX_LINK_SELECTORS = 32;

  private static final Semaphore LINK_SELECTORS = new Semaphore(MAX_LINK_SELECTORS);

  private static final long POLL_NANOS = 10_000_000;

  /** About the time that the shared selector needs to drop a cancelled key. */
  private static final long REGISTER_AGAIN_NANOS = 100_000;

  /** A record, so that the descriptor watcher recognises a watch that is already waiting. */
  private record Waker(Watch watch) implements Runnable {
    @Override
    public void run() {
      watch.wake();
    }
  }

  /** Held while selecting. {@link #releaseClosedChannels} selects only when it is free. */
  private final ReentrantLock lock = new ReentrantLock();

  private final Consumer<SelectionKey> fire = ChannelWatches::fire;
  private final Semaphore selectors;

  // Guarded by lock.
  private final List<Watch> polled = new ArrayList<>(0);
  private long pollNanos;

  /** Its keys in the shared selector. */
  private final Set<SelectionKey> sharedKeys = new CopyOnWriteArraySet<>();

  private volatile @Nullable SharedSelector shared;
  private volatile @Nullable Selector selector;
  private volatile @Nullable DescriptorWatcher descriptors;
  private volatile @Nullable Thread parkedThread;
  private volatile boolean wakeRequested;
  private volatile boolean closed;

  /** Makes one for a thread that serves many links, which may always have a selector. */
  Parker() {
    this(new Semaphore(1));
  }

  private Parker(Semaphore selectors) {
    this.selectors = selectors;
  }

  static Parker forOneLink() {
    return new Parker(LINK_SELECTORS);
  }

  /** Wakes {@code watch} once, when the channel is ready or may be. */
  void channel(SelectableChannel channel, int operation, Watch watch) throws IOException {
    lock.lock();
    try {
      if (closed) {
        throw new ClosedChannelException();
      }
      if (selector == null && shared == null) {
        openSelector();
      }
      Selector own = selector;
      SharedSelector other = shared;
      if (own != null) {
        // A link's key is never cancelled: a warm channel may come back under another link.
        ChannelWatches.add(ChannelWatches.keyOf(channel, own), operation, watch);
      } else if (other != null) {
        sharedKeys.add(other.watch(channel, operation, watch));
      } else {
        pollAfter(POLL_NANOS, watch);
      }
    } catch (CancelledKeyException e) {
      if (!channel.isOpen()) {
        throw new ClosedChannelException();
      }
      pollAfter(REGISTER_AGAIN_NANOS, watch);
    } finally {
      lock.unlock();
    }
  }

  private void openSelector() {
    boolean own = selectors.tryAcquire();
    try {
      if (own) {
        selector = Selector.open();
        return;
      }
    } catch (IOException noDescriptor) {
      selectors.release();
    }
    try {
      shared = SharedSelector.acquire();
    } catch (IOException noDescriptor) {
      // The next wait tries again.
    }
  }

  private void pollAfter(long nanos, Watch watch) {
    pollNanos = nanos;
    if (!polled.contains(watch)) {
      polled.add(watch);
    }
  }

  private void wakePolled() {
    while (!polled.isEmpty()) {
      polled.removeLast().wake();
    }
  }

  /** Lets a channel that will not come back close fully, after the next select. */
  void forget(SelectableChannel channel) {
    Selector current = selector;
    SelectionKey key = current == null ? null : channel.keyFor(current);
    if (key != null) {
      key.cancel();
    }
    cancelShared(channel::equals);
  }

  private void cancelShared(Predicate<SelectableChannel> which) {
    SharedSelector other = shared;
    if (other != null) {
      for (SelectionKey key : List.copyOf(sharedKeys)) {
        if (which.test(key.channel()) && sharedKeys.remove(key)) {
          other.cancel(key);
        }
      }
    }
  }

  /** Wakes {@code watch} once, when the descriptor is readable. */
  void descriptor(int fd, Watch watch) throws IOException {
    lock.lock();
    try {
      if (closed) {
        throw new ClosedChannelException();
      }
      DescriptorWatcher current = descriptors;
      if (current == null) {
        current = DescriptorWatcher.start();
        descriptors = current;
      }
      current.watch(fd, Direction.READ, new Waker(watch));
    } finally {
      lock.unlock();
    }
  }

  /** Ends the current {@link #park}, or else the next. Any thread may call it. */
  void wakeUp() {
    wakeRequested = true;
    Thread thread = parkedThread;
    if (thread != null && !thread.equals(Thread.currentThread())) {
      Selector current = selector;
      if (current != null) {
        current.wakeup();
      } else {
        LockSupport.unpark(thread);
      }
    }
  }

  /**
   * Blocks for at most {@code nanos}. It may return early, so the caller checks again.
   *
   * @return whether it looked at the channels
   */
  boolean park(long mostNanos) throws IOException {
    lock.lock();
    long nanos = polled.isEmpty() ? mostNanos : Math.min(mostNanos, pollNanos);
    parkedThread = Thread.currentThread();
    try {
      Selector current = selector;
      if (wakeRequested || closed) {
        return false;
      }
      if (current == null && nanos == Long.MAX_VALUE) {
        LockSupport.park(this); // A timed park of a virtual thread schedules a task.
      } else if (current == null) {
        LockSupport.parkNanos(this, nanos);
      } else {
        current.select(fire, nanos == Long.MAX_VALUE ? 0 : nanos / 1_000_000 + 1);
      }
      wakePolled();
      return true;
    } finally {
      parkedThread = null;
      wakeRequested = false;
      lock.unlock();
    }
  }

  /** Wakes the watches of the channels that are ready now. */
  void pollChannels() throws IOException {
    lock.lock();
    try {
      Selector current = selector;
      if (current != null && !closed) {
        current.selectNow(fire);
      }
      wakePolled();
    } finally {
      lock.unlock();
    }
  }

  /** Deregisters closed channels, whose descriptors stay open until their selector next runs. */
  void releaseClosedChannels() {
    cancelShared(channel -> !channel.isOpen());
    if (!lock.tryLock()) {
      wakeUp();
      return;
    }
    try {
      pollChannels();
    } catch (IOException e) {
      wakeUp(); // The owner meets the same failure, and can report it.
    } finally {
      lock.unlock();
    }
  }

  boolean isClosed() {
    return closed;
  }

  void close() {
    closed = true;
    wakeUp();
    lock.lock();
    try {
      closeSelectors();
      Resources.closeQuietly(descriptors);
    } finally {
      lock.unlock();
    }
  }

  private void closeSelectors() {
    Selector own = selector;
    if (own != null && own.isOpen()) {
      Resources.closeQuietly(own);
      selectors.release();
    }
    SharedSelector other = shared;
    if (other != null) {
      cancelShared(_ -> true);
      shared = null;
      SharedSelector.release(other);
    }
  }
}
