package io.weft.support.fabric;

import io.weft.internal.ffi.MappedPages;
import io.weft.internal.ffi.NativeMemory;
import java.io.IOException;
import java.nio.ByteBuffer;

/** The memory of one {@link Endpoint}: a ring of slots to send from, and a ring to receive into. */
public final class Slots {
  /** The slots of each ring. */
  public static final int COUNT = 16;

  /** Stands for a slot in messages that have no bytes, and need no credit. */
  public static final int CONTROL = COUNT;

  private final MappedPages pages;
  private final int slotBytes;
  final ByteBuffer outgoing;
  final ByteBuffer incoming;

  Slots(int ringBytes) throws IOException {
    pages = MappedPages.map(2 * ringBytes);
    slotBytes = ringBytes / COUNT;
    outgoing = NativeMemory.view(outgoing(0), ringBytes);
    incoming = NativeMemory.view(incoming(0), ringBytes);
  }

  public int slotBytes() {
    return slotBytes;
  }

  public int ringBytes() {
    return COUNT * slotBytes;
  }

  /** Returns the address of a slot to send from. The other ring follows the last of these. */
  public long outgoing(int slot) {
    return pages.address() + (long) slot * slotBytes;
  }

  /** Returns the address of a slot to receive into. */
  public long incoming(int slot) {
    return outgoing(COUNT + slot);
  }

  /**
   * Frees the memory.
   *
   * @param stillOffered whether a process on this host may yet try to fetch a message from it
   */
  void free(boolean stillOffered) {
    if (stillOffered) {
      pages.retire();
    } else {
      pages.unmap();
    }
  }
}
