package io.weft.internal.ffi;

import io.weft.support.foreign.Function;
import java.io.IOException;

/** Whole pages of zeroed memory, which a device can pin. */
public record MappedPages(long address, int bytes) {
  private static final int OWN = Libc.MAP_PRIVATE | Libc.MAP_ANONYMOUS;

  public static MappedPages map(int bytes) throws IOException {
    Function.Outcome outcome =
        Libc.function("mmap").attempt(0, bytes, Libc.PROT_READ | Libc.PROT_WRITE, OWN, -1, 0);
    if (outcome.value() == -1) {
      throw new IOException("cannot map " + bytes + " bytes: " + Libc.describe(outcome.errno()));
    }
    // A wish. Huge pages spare adapters, and the kernel's copies, most of their look-ups.
    Libc.function("madvise").call(outcome.value(), bytes, Libc.MADV_HUGEPAGE);
    return new MappedPages(outcome.value(), bytes);
  }

  public void unmap() {
    Libc.function("munmap").call(address, bytes);
  }

  /**
   * Frees the memory and keeps its addresses, so that a late reader fails and reads nothing else.
   */
  public void retire() {
    Libc.function("mmap").attempt(address, bytes, Libc.PROT_NONE, OWN | Libc.MAP_FIXED, -1, 0);
  }
}
