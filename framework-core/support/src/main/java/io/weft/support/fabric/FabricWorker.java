package io.weft.support.fabric;

import java.io.Closeable;
import java.io.IOException;

/**
 * The queues and buffers of a library that are polled together, such as a UCP worker. One thread at
 * a time calls it and all its endpoints, and no call waits for a peer.
 */
public interface FabricWorker extends Closeable {
  /** The {@link #descriptor} of a worker that can only be polled. */
  int NO_DESCRIPTOR = -1;

  /** Makes an endpoint, whose messages go to {@code arrivals} until it is closed. */
  Endpoint open(Slots slots, Endpoint.Arrivals arrivals) throws IOException;

  /**
   * Makes progress on the sends and receives of all its endpoints.
   *
   * @throws IOException if they have all failed
   */
  void poll() throws IOException;

  /** Returns the descriptor that {@link #arm} concerns. */
  int descriptor();

  /**
   * Has the descriptor become readable when there is something new to poll. The caller polls once
   * more before it sleeps.
   *
   * @return false if there is work that the descriptor would not show
   */
  boolean arm() throws IOException;

  /** Tells whether it must get no more endpoints. Any thread may ask. */
  default boolean isRetired() {
    return false;
  }

  /** Is called after the last endpoint has been closed. It ends all use of their slots. */
  @Override
  void close();
}
