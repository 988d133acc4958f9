package io.weft.cli.transfer;

import io.weft.internal.limit.FairShare;
import java.io.IOException;

/** The memory that one transfer takes for names that it must remember. For one thread. */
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
          "the names to remember need more than this ticket's "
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
