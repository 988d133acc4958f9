package io.weft.spi;

import java.io.IOException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;

/**
 * Registers how a link that is not {@linkplain Link#ready ready} will wake the thread that waits
 * for it. A registration lasts until the next wake-up, after which the link is polled again.
 */
public interface Watch {
  /**
   * Returns whether the caller stops asking after a no. While it is false the caller spins, so a
   * link that lives in memory need not request a wake-up.
   */
  boolean sleeping();

  /**
   * Asks for a wake-up when a non-blocking channel is ready.
   *
   * @param operation one of the {@code OP_} constants of {@link SelectionKey}
   */
  void channel(SelectableChannel channel, int operation) throws IOException;

  /** Asks for a wake-up when a native file descriptor is readable. */
  void descriptor(int fd) throws IOException;

  /** Wakes the waiter. A link may keep the watch and call this later, from any thread. */
  void wake();
}
