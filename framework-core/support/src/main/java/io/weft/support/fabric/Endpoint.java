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
public interface Endpoint extends Closeable {
  /** The bits of a note. */
  int NOTE_BITS = 27;

  /** The {@link #descriptor} of an endpoint that can only be polled. */
  int NO_DESCRIPTOR = -1;

  /** Takes the messages that {@link #poll} finds. */
  interface Arrivals {
    void arrived(int slot, int length, int note) throws IOException;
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
   * Starts to send a slot, which stays as it is until the peer has read it.
   *
   * @return false if it cannot now; {@link #poll} and try again
   */
  boolean send(int slot, int length, int note) throws IOException;

  /**
   * Makes a slot that has been read ready to receive. The peer may already have sent to it again.
   */
  void restock(int slot) throws IOException;

  /** Makes progress on sends and receives, and throws if the connection has failed. */
  void poll(Arrivals arrivals) throws IOException;

  /** Returns the descriptor that {@link #arm} concerns. */
  int descriptor();

  /**
   * Has the descriptor become readable when there is something new to poll. The caller polls once
   * more before it sleeps.
   *
   * @return false if there is work that the descriptor would not show
   */
  boolean arm() throws IOException;

  /** Releases it. After this, the slots are not touched by this end. */
  @Override
  void close();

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
