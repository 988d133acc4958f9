package io.weft.cli.transfer;

import io.weft.internal.limit.FairShare;
import java.io.IOException;

/** One transfer's share of the receiver's memory for file names. Not thread-safe. */
final class MemoryQuota implements AutoCloseable {
  private final FairShare limit;
  private final String ticket;
  private long held;

  MemoryQuota(FairShare limit, String ticket) {
    this.limit = limit;
    this.ticket = ticket;
  }

  void take(long bytes) throws IOException {
    if (!limit.tryTake(ticket, bytes)) {
      throw new IOException(
          "the file names need more than this ticket's "
              + held
              + " bytes of the receiver's memory; send fewer at once, or raise -Xmx in its WEFT_JAVA_OPTS");
    }
    held += bytes;
  }

  void release(long bytes) {
    limit.release(ticket, bytes);
    held -= bytes;
  }

  @Override
  public void close() {
    release(held);
  }
}
