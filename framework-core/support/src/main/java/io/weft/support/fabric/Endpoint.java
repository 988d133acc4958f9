package io.weft.support.fabric;

import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.util.List;

/**
 * One end of a reliable connection on a fabric. It copies a slot of its {@link Slots} to the peer's
 * slot of the same number, together with a <i>note</i>: a header of {@link #NOTE_BITS} bits that it
 * does not interpret. Messages may be reordered, except those to {@link Slots#CONTROL}. One thread
 * at a time calls it, and no call waits for the peer.
 */
public interface Endpoint extends SlotTransport, Closeable {
  /** The bits of a note. */
  int NOTE_BITS = 27;

  /** Takes what {@link FabricWorker#poll} finds. It does not call the endpoint or its worker. */
  interface Arrivals {
    void arrived(int slot, int length, int note);

    /** Reports that this endpoint has failed, while others of its worker may go on. */
    void failed(IOException cause);
  }

  /** Returns what the peer's {@link #connect} needs. */
  byte[] address();

  /** Returns the IP addresses behind {@link #address}, of which the peer will dial one, if any. */
  List<InetAddress> ipAddresses();

  /** Names the device and its settings, for people. */
  String describe();

  /** Connects to the peer, and makes every slot ready to receive. */
  void connect(byte[] peersAddress) throws IOException;

  /**
   * Tells whether {@link #sendFrom} may be called now. That needs a transport that registers no
   * memory, and a {@link #close} that ends this process's reading of what is being sent.
   */
  default boolean canSendFromAnyMemory() {
    return false;
  }

  /** Releases it. Nothing more goes to its {@link Arrivals}. */
  @Override
  void close();

  /**
   * Tells, after {@link #close}, whether a send or a receive that could not be cancelled still uses
   * the slots. They are freed once it does not, or when the worker has been closed.
   */
  default boolean usesSlots() {
    return false;
  }

  /** Packs a slot's number and a note into 32 bits, for a tag or an immediate value. */
  static int label(int slot, int note) {
    return slot << NOTE_BITS | note;
  }

  static int slotOf(int label) {
    return label >>> NOTE_BITS;
  }

  static int noteOf(int label) {
    return label & ((1 << NOTE_BITS) - 1);
  }
}
