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

  private final ByteBuffer ring;
  private final int slotBytes;
  private final int[] lengths = new int[Slots.COUNT];
  private final boolean[] ends = new boolean[Slots.COUNT];

  // restocked <= read <= arrived. A slot that overtook another has not arrived until that has.
  private long restocked;
  private long read;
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
    return read < arrived;
  }

  /** Notes a filled slot, and tells whether the end of a stream has now arrived. */
  boolean onArrival(int slot, int length, boolean end) throws ProtocolException {
    if (slot > MASK || length < 0 || length > slotBytes || lengths[slot] != EMPTY) {
      throw new ProtocolException("the peer sent " + length + " bytes to the slot " + slot);
    }
    lengths[slot] = length;
    ends[slot] = end;
    boolean ended = false;
    while (arrived - read < Slots.COUNT && lengths[(int) arrived & MASK] != EMPTY) {
      ended |= ends[(int) arrived++ & MASK];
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
    if (ends[slot]) {
      return count > 0 ? count : -1;
    }
    if (taken == lengths[slot]) {
      skip();
    }
    return count;
  }

  void skip() {
    lengths[(int) read++ & MASK] = EMPTY;
    taken = 0;
  }

  void restock(Endpoint endpoint) throws IOException {
    while (restocked < read) {
      endpoint.restock((int) restocked++ & MASK);
    }
  }
}
