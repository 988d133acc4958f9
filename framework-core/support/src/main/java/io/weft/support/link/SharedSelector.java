package io.weft.support.link;

import io.weft.internal.lifecycle.Resources;
import io.weft.internal.lifecycle.Threads;
import io.weft.spi.Watch;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import org.jspecify.annotations.Nullable;

/**
 * One selector and thread for the {@link Parker}s of this process that have no selector of their
 * own. It exists while any of them uses it. Thread-safe.
 */
final class SharedSelector {
  // Guarded by the class.
  private static @Nullable SharedSelector instance;
  private static int users;

  private final Selector selector = Selector.open();

  private SharedSelector() throws IOException {
    try {
      Threads.startDaemon("weft-selector", () -> Threads.retryIfOutOfMemory(this::run));
    } catch (OutOfMemoryError e) {
      selector.close();
      throw new IOException("cannot start a thread", e);
    }
  }

  /** Returns the instance, which the caller must {@link #release}. */
  static synchronized SharedSelector acquire() throws IOException {
    if (instance == null) {
      instance = new SharedSelector();
    }
    users++;
    return instance;
  }

  static synchronized void release(SharedSelector used) {
    if (--users == 0) {
      instance = null;
      Resources.closeQuietly(used.selector);
    }
  }

  private void run() {
    try {
      while (true) {
        selector.select(ChannelWatches::fire);
      }
    } catch (ClosedSelectorException lastUserLeft) {
      // The thread ends with it.
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** As {@link ChannelWatches#add}. Returns the channel's key. */
  synchronized SelectionKey watch(SelectableChannel channel, int operation, Watch watch)
      throws IOException {
    SelectionKey key = ChannelWatches.keyOf(channel, selector);
    if (ChannelWatches.add(key, operation, watch)) {
      selector.wakeup();
    }
    return key;
  }

  /**
   * Lets a channel close fully. Others who watch it are woken, and register it again once the
   * selector has run.
   */
  synchronized void cancel(SelectionKey key) {
    key.cancel();
    selector.wakeup();
    ChannelWatches.fire(key);
  }
}
