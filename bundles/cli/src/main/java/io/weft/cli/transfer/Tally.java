package io.weft.cli.transfer;

import io.weft.cli.transfer.Message.Entry;
import java.io.IOException;

/** The size of an offer, to which both ends then hold the transfer. */
final class Tally {
  private int entries;
  private long bytes;

  long bytes() {
    return bytes;
  }

  Tally copy() {
    Tally copy = new Tally();
    copy.entries = entries;
    copy.bytes = bytes;
    return copy;
  }

  /** Counts an entry that is offered. */
  void add(Entry entry) throws IOException {
    if (entries == Integer.MAX_VALUE || entry.size() > Long.MAX_VALUE - bytes) {
      throw new IOException("the transfer is too large to count");
    }
    entries++;
    bytes += entry.size();
  }

  /** Counts off an entry that is sent. */
  void take(Entry entry) throws IOException {
    entries--;
    bytes -= entry.size();
    if (entries < 0 || bytes < 0) {
      throw changed();
    }
  }

  void checkAllTaken() throws IOException {
    if (entries != 0 || bytes != 0) {
      throw changed();
    }
  }

  static IOException changed() {
    return new IOException("the files changed after they were offered; send them once they rest");
  }
}
