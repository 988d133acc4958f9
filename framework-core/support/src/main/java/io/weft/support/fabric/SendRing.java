package io.weft.support.fabric;

import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * The send side of a {@link SlotStream}, which fills slots and tracks the peer's credit. Its
 * counters count slots since the stream was created.
 */
final class SendRing {
  private static final int MASK = Slots.COUNT - 1;

  /** Lets the peer read one run of borrowed slots while the next one arrives. */
  private static final int MAX_BORROWED = Slots.COUNT / 2;

  private final ByteBuffer ring;
  private final int slotBytes;
  private final int[] lengths = new int[Slots.COUNT];
  private final int[] kinds = new int[Slots.COUNT];

  /** Where each slot's bytes are, or 0 if they are in the ring. */
  private final long[] borrowedFrom = new long[Slots.COUNT];

  // read <= arrived <= sent <= sealed <= read + COUNT
  private long read;
  private long arrived;
  private long sent;
  private long sealed;

  /** The bytes in the slot after the sealed ones. */
  private int openBytes;

  /**
   * How many of the last sealed slots still use the writer's buffer. No other is sealed meanwhile.
   */
  private int borrowed;

  SendRing(Slots slots) {
    ring = slots.outgoing;
    slotBytes = slots.slotBytes();
  }

  boolean hasRoom() {
    return sealed - read < Slots.COUNT && borrowed == 0;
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

  boolean isBorrowing() {
    return borrowed > 0;
  }

  /**
   * Tells whether there is room for a borrowed slot, and for the one that may have to follow it.
   */
  boolean hasRoomToBorrow() {
    return borrowed == 0 && openBytes == 0 && inFlight() < Slots.COUNT - 1;
  }

  /**
   * Seals a run of slots that stand for the bytes at an address, and returns how many bytes.
   *
   * @param kind {@link NoteFormat#BORROWED} if the peer must not read them until they are all sent
   */
  int borrow(long address, int length, int kind) {
    int count = Math.min(length, Math.min(MAX_BORROWED, Slots.COUNT - 1 - inFlight()) * slotBytes);
    for (int done = 0; done < count; borrowed++) {
      int slot = (int) sealed & MASK;
      openBytes = Math.min(slotBytes, count - done);
      seal(kind);
      borrowedFrom[slot] = address + done;
      done += lengths[slot];
    }
    return count;
  }

  void seal(int kind) {
    int slot = (int) sealed++ & MASK;
    lengths[slot] = openBytes;
    kinds[slot] = kind;
    borrowedFrom[slot] = 0;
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
  boolean send(SlotTransport endpoint, ReceiveRing in) throws IOException {
    while (borrowed > 0 && allSent() && !endpoint.isSending((int) (sealed - borrowed) & MASK)) {
      if (--borrowed == 0 && kinds[(int) (sealed - 1) & MASK] == NoteFormat.BORROWED) {
        seal(NoteFormat.DATA);
      }
    }
    if (inFlight() < Slots.COUNT / 2) {
      sealIfBegun();
    }
    long before = sent;
    for (; sent < sealed; sent++) {
      int slot = (int) sent & MASK;
      int note = NoteFormat.of(kinds[slot], in.arrived(), in.read());
      if (!(borrowedFrom[slot] != 0
          ? endpoint.sendFrom(borrowedFrom[slot], slot, lengths[slot], note)
          : endpoint.send(slot, lengths[slot], note))) {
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
