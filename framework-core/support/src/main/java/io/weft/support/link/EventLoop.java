package io.weft.support.link;

import io.weft.Poller;
import io.weft.spi.Watch;
import org.jspecify.annotations.Nullable;

/**
 * A {@linkplain Poller#dedicate dedicated} poller, as the layers below its connections see it. A
 * layer that would read a link on a thread of its own can have the poller's thread do that.
 */
public interface EventLoop {
  /** Serves one link. No method may block or throw. */
  interface Client {
    /** Is called on the loop's thread, as {@link Poller.Handler} is. */
    void ready(boolean readable, boolean writable);

    /** Is called on any thread when the key has been cancelled, or the poller closed. */
    void cancelled();
  }

  /** Returns the loop that waits with {@code watch}, or null if another kind of waiter does. */
  static @Nullable EventLoop of(Watch watch) {
    return LinkPoller.loopOf(watch);
  }

  /** Adds a link, with an interest in reading. Any thread may call it. */
  Poller.Key register(BlockingLink link, Client client);

  /**
   * Runs a task when the loop next finds nothing ready, or after a few polls. It runs once, however
   * often it is passed until then.
   *
   * @return false, and does nothing, unless this is the loop's thread and the poller is open
   */
  boolean defer(Runnable task);
}
