package io.weft.spi;

import java.io.IOException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;

/**
 * How a link that is not {@linkplain Link#ready ready} wakes whoever waits for it. Each request
 * holds until the next wake-up, after which the link is asked again.
 */
public interface Watch {
  /**
   * Returns whether the caller stops asking after a no. While it is false the caller spins, so a
   * link that lives in memory need not arrange for a doorbell.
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
