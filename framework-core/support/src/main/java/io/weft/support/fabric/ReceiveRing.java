package io.weft.support.fabric;

import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * The receive side of a {@link SlotStream}, which puts slots back in order. Its counters count
 * slots since the stream was created.
 */
final class ReceiveRing {
  private static final int MASK = Slots.COUNT - 1;
  private static final int EMPTY = -1;

  private final int slotBytes;
  private final int[] lengths = new int[Slots.COUNT];
  private final int[] kinds = new int[Slots.COUNT];

  private ByteBuffer ring;

  // restocked <= read <= readable <= arrived. A slot that overtook another has not arrived until
  // that has.
  private long restocked;
  private long read;
  private long readable;
  private long arrived;

  /** The bytes that have been taken from the first unread slot. */
  private int taken;

  ReceiveRing(Slots slots) {
    ring = slots.incoming;
    slotBytes = slots.slotBytes();
    Arrays.fill(lengths, EMPTY);
  }

  long read() {
    return read;
  }

  long arrived() {
    return arrived;
  }

  boolean hasSlot() {
    return read < readable;
  }

  /** Notes a filled slot, and tells whether the end of a stream has now arrived. */
  boolean onArrival(int slot, int length, int kind) throws ProtocolException {
    if (slot > MASK || length < 0 || length > slotBytes || lengths[slot] != EMPTY) {
      throw new ProtocolException("the peer sent " + length + " bytes to the slot " + slot);
    }
    lengths[slot] = length;
    kinds[slot] = kind;
    boolean ended = false;
    while (arrived - read < Slots.COUNT && lengths[(int) arrived & MASK] != EMPTY) {
      int next = kinds[(int) arrived++ & MASK];
      ended |= next == NoteFormat.END;
      readable = next == NoteFormat.BORROWED ? readable : arrived;
    }
    return ended;
  }

  /** Copies from the first unread slot. It returns -1 at the end, whose slot stays unread. */
  int take(ByteBuffer dst) {
    int slot = (int) read & MASK;
    int count = Math.min(lengths[slot] - taken, dst.remaining());
    dst.put(dst.position(), ring, slot * slotBytes + taken, count);
    dst.position(dst.position() + count);
    taken += count;
    if (kinds[slot] == NoteFormat.END) {
      return count > 0 ? count : -1;
    }
    if (taken == lengths[slot]) {
      skip();
      // The empty slot after borrowed ones would make the link look readable.
      if (hasSlot()
          && lengths[(int) read & MASK] == 0
          && kinds[(int) read & MASK] != NoteFormat.END) {
        skip();
      }
    }
    return count;
  }

  void skip() {
    lengths[(int) read++ & MASK] = EMPTY;
    taken = 0;
  }

  /** Moves the unread slots to the heap, so that the ring can be freed. */
  void detach() {
    if (hasSlot()) {
      ring = ByteBuffer.allocate(ring.capacity()).put(0, ring, 0, ring.capacity());
    }
  }

  void restock(SlotTransport endpoint) throws IOException {
    while (restocked < read) {
      endpoint.restock((int) restocked++ & MASK);
    }
  }
}
