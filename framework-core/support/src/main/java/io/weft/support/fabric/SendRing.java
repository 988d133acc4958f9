package io.weft.support.fabric;

import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * The send side of a {@link SlotStream}, which fills slots and tracks the peer's credit. Its
 * counters count slots since the stream was created.
 */
final class SendRing {
  private static final int MASK = Slots.COUNT - 1;

  private final ByteBuffer ring;
  private final int slotBytes;
  private final int[] lengths = new int[Slots.COUNT];
  private final int[] kinds = new int[Slots.COUNT];

  // read <= arrived <= sent <= sealed <= read + COUNT
  private long read;
  private long arrived;
  private long sent;
  private long sealed;

  /** The bytes in the slot after the sealed ones. */
  private int openBytes;

  SendRing(Slots slots) {
    ring = slots.outgoing;
    slotBytes = slots.slotBytes();
  }

  boolean hasRoom() {
    return sealed - read < Slots.COUNT;
  }

  /** Returns how many slots the peer is not known to have read. */
  int inFlight() {
    return (int) (sealed - read);
  }

  /** Copies into the open slot, for which there must be room. */
  int fill(ByteBuffer src) {
    int count = Math.min(src.remaining(), slotBytes - openBytes);
    ring.put(((int) sealed & MASK) * slotBytes + openBytes, src, src.position(), count);
    src.position(src.position() + count);
    openBytes += count;
    if (openBytes == slotBytes) {
      seal(NoteFormat.DATA);
    }
    return count;
  }

  void seal(int kind) {
    int slot = (int) sealed++ & MASK;
    lengths[slot] = openBytes;
    kinds[slot] = kind;
    openBytes = 0;
  }

  void sealIfBegun() {
    if (openBytes > 0) {
      seal(NoteFormat.DATA);
    }
  }

  /**
   * Sends what it can, and tells whether that was anything. With half the slots in flight, small
   * writes gather in the open one, so that a few bytes cannot use up the ring.
   */
  boolean send(Endpoint endpoint, ReceiveRing in) throws IOException {
    if (inFlight() < Slots.COUNT / 2) {
      sealIfBegun();
    }
    long before = sent;
    for (; sent < sealed; sent++) {
      int slot = (int) sent & MASK;
      if (!endpoint.send(
          slot, lengths[slot], NoteFormat.of(kinds[slot], in.arrived(), in.read()))) {
        break;
      }
    }
    return sent > before;
  }

  long sent() {
    return sent;
  }

  boolean allSent() {
    return sent == sealed;
  }

  boolean allArrived() {
    return arrived == sealed;
  }

  /** Takes in the peer's count of slots read. */
  void credit(int note) {
    int more = NoteFormat.readBeyond(note, read);
    if (more <= sent - read) {
      read += more;
      arrived = Math.max(arrived, read);
    }
  }

  /** Takes in the peer's count of slots that have arrived. */
  void confirm(int note) {
    int more = NoteFormat.countBeyond(note, arrived);
    if (more <= sent - arrived) {
      arrived += more;
    }
  }
}
