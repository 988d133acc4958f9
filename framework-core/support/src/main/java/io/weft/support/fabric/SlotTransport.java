package io.weft.support.fabric;

import java.io.IOException;

/** The calls of an {@link Endpoint} that move slots, which are all that a stream needs of it. */
interface SlotTransport {
  /**
   * Starts to send a slot, which stays as it is until the peer has read it.
   *
   * @return false if it cannot now; poll and try again
   */
  boolean send(int slot, int length, int note) throws IOException;

  /** As {@link #send}, with the bytes at that address in place of the slot's own. */
  default boolean sendFrom(long address, int slot, int length, int note) throws IOException {
    throw new UnsupportedOperationException("this endpoint sends only from its slots");
  }

  /**
   * Tells whether the last {@link #sendFrom} of a slot still uses its memory.
   *
   * @throws IOException if that send has failed, and {@link Endpoint.Arrivals#failed} has not said
   *     so
   */
  default boolean isSending(int slot) throws IOException {
    throw new UnsupportedOperationException("this endpoint sends only from its slots");
  }

  /**
   * Tells whether a peer could still fetch the memory of a {@link #sendFrom} after {@link
   * Endpoint#close}.
   */
  default boolean exposesMemory() {
    return true;
  }

  /**
   * Makes a slot that has been read ready to receive. The peer may already have sent to it again.
   */
  void restock(int slot) throws IOException;
}
