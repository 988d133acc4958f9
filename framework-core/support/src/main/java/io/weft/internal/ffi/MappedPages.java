package io.weft.internal.ffi;

import io.weft.support.foreign.Function;
import java.io.IOException;

/** An anonymous, page-aligned memory mapping, which a device can pin. */
public record MappedPages(long address, int bytes) {
  private static final int OWN = Libc.MAP_PRIVATE | Libc.MAP_ANONYMOUS;

  public static MappedPages map(int bytes) throws IOException {
    Function.Outcome outcome =
        Libc.function("mmap").attempt(0, bytes, Libc.PROT_READ | Libc.PROT_WRITE, OWN, -1, 0);
    if (outcome.value() == -1) {
      throw new IOException("cannot map " + bytes + " bytes: " + Libc.describe(outcome.errno()));
    }
    // Only a hint. Huge pages save adapters and the kernel most address translations.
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
