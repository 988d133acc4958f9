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
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Blocks one thread until a channel or a native descriptor is ready, or until another thread wakes
 * it. It uses {@link LockSupport} until the first channel is registered, and only then opens a
 * selector.
 */
final class Parker {
  /** The watches for the two directions of one channel. Guarded by {@link #lock}. */
  private static final class Waiters {
    @Nullable Watch reader;
    @Nullable Watch writer;
  }

  /** A record, so that the descriptor watcher recognises a watch that is already waiting. */
  private record Waker(Watch watch) implements Runnable {
    @Override
    public void run() {
      watch.wake();
    }
  }

  private static final int READER_OPS = SelectionKey.OP_READ | SelectionKey.OP_ACCEPT;

  /** Held while selecting. {@link #releaseClosedChannels} selects only when it is free. */
  private final ReentrantLock lock = new ReentrantLock();

  private final Consumer<SelectionKey> fire = Parker::fire;
  private volatile @Nullable Selector selector;
  private volatile @Nullable DescriptorWatcher descriptors;
  private volatile @Nullable Thread parkedThread;
  private volatile boolean wakeRequested;
  private volatile boolean closed;

  /** Wakes {@code watch} once, when the channel is ready. */
  void channel(SelectableChannel channel, int operation, Watch watch) throws IOException {
    lock.lock();
    try {
      if (closed) {
        throw new ClosedChannelException();
      }
      Selector current = selector;
      if (current == null) {
        current = Selector.open();
        selector = current;
      }
      // A link's key is never cancelled: a warm channel may come back under another link.
      SelectionKey key = channel.keyFor(current);
      if (key == null) {
        key = channel.register(current, 0, new Waiters());
      }
      Waiters waiters = (Waiters) key.attachment();
      if ((operation & READER_OPS) != 0) {
        waiters.reader = watch;
      } else {
        waiters.writer = watch;
      }
      key.interestOpsOr(operation);
    } catch (CancelledKeyException e) {
      throw new ClosedChannelException();
    } finally {
      lock.unlock();
    }
  }

  /** Lets a channel that will not come back close fully, after the next select. */
  void forget(SelectableChannel channel) {
    Selector current = selector;
    SelectionKey key = current == null ? null : channel.keyFor(current);
    if (key != null) {
      key.cancel();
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

  private static void fire(SelectionKey key) {
    Waiters waiters = (Waiters) key.attachment();
    int ready;
    try {
      ready = key.readyOps();
      key.interestOpsAnd(~ready);
    } catch (CancelledKeyException closedMeanwhile) {
      ready = ~0;
    }
    if ((ready & READER_OPS) != 0 && waiters.reader != null) {
      waiters.reader.wake();
    }
    if ((ready & ~READER_OPS) != 0 && waiters.writer != null) {
      waiters.writer.wake();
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
  boolean park(long nanos) throws IOException {
    lock.lock();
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
    } finally {
      lock.unlock();
    }
  }

  /** Deregisters closed channels, whose descriptors stay open until their selector next runs. */
  void releaseClosedChannels() {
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
      Resources.closeQuietly(selector);
      Resources.closeQuietly(descriptors);
    } finally {
      lock.unlock();
    }
  }
}
