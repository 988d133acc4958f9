package io.weft.cli.transfer;

import io.weft.cli.transfer.TransferMessage.Entry;
import java.io.IOException;

/** Counts the entries and bytes of an offer, so that the receiver can check what then arrives. */
final class OfferTotals {
  private int entries;
  private long bytes;

  long bytes() {
    return bytes;
  }

  int entries() {
    return entries;
  }

  /** Counts an entry that is offered. */
  void add(Entry entry) throws IOException {
    if (entries == Integer.MAX_VALUE || entry.size() > Long.MAX_VALUE - bytes) {
      throw new IOException("the transfer is too large to count");
    }
    entries++;
    bytes += contentBytes(entry);
  }

  /** Subtracts an entry that has been sent. */
  void take(Entry entry) throws IOException {
    entries--;
    bytes -= contentBytes(entry);
    if (entries < 0 || bytes < 0) {
      throw changed();
    }
  }

  void checkAllTaken() throws IOException {
    if (entries != 0 || bytes != 0) {
      throw changed();
    }
  }

  private static long contentBytes(Entry entry) {
    return entry.kind() == TransferMessage.Kind.FILE ? entry.size() : 0;
  }

  private static IOException changed() {
    return new IOException("the list of files changed after it was offered");
  }
}
