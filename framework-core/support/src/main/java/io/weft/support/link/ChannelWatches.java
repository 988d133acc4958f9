package io.weft.support.link;

import io.weft.spi.Watch;
import java.io.IOException;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import org.jspecify.annotations.Nullable;

/** The watches for the two directions of one channel, as the attachment of its selection key. */
final class ChannelWatches {
  private static final int READER_OPS = SelectionKey.OP_READ | SelectionKey.OP_ACCEPT;

  private volatile @Nullable Watch reader;
  private volatile @Nullable Watch writer;

  private ChannelWatches() {}

  /** Returns the channel's key, after registering it if it has none. */
  static SelectionKey keyOf(SelectableChannel channel, Selector selector) throws IOException {
    SelectionKey key = channel.keyFor(selector);
    return key != null ? key : channel.register(selector, 0, new ChannelWatches());
  }

  /**
   * Has {@link #fire} wake a watch once. Returns whether the key had no such interest yet.
   *
   * @throws CancelledKeyException if the key has been cancelled
   */
  static boolean add(SelectionKey key, int operation, Watch watch) {
    ChannelWatches watches = (ChannelWatches) key.attachment();
    if ((operation & READER_OPS) != 0) {
      watches.reader = watch;
    } else {
      watches.writer = watch;
    }
    return (key.interestOpsOr(operation) & operation) == 0;
  }

  /** Wakes the watches of a selected key, or all of a cancelled one. */
  static void fire(SelectionKey key) {
    ChannelWatches watches = (ChannelWatches) key.attachment();
    int ready;
    try {
      ready = key.readyOps();
      key.interestOpsAnd(~ready);
    } catch (CancelledKeyException closedMeanwhile) {
      ready = ~0;
    }
    wake((ready & READER_OPS) != 0 ? watches.reader : null);
    wake((ready & ~READER_OPS) != 0 ? watches.writer : null);
  }

  private static void wake(@Nullable Watch watch) {
    if (watch != null) {
      watch.wake();
    }
  }
}
