package io.weft.component.mux;

import io.weft.spi.Quantities;
import io.weft.support.flow.Inbox;
import java.io.Closeable;
import java.io.IOException;
import java.util.Optional;

/** The memory that the windows of all of a node's streams come from. */
final class Budget implements Inbox.Allowance, Closeable {
  private static final long SMALLEST_WINDOW = 16 * 1024;
  private static final long FIRST_WINDOW = 256 * 1024;

  /**
   * Fills 1 Gbit/s at a round trip of 200 ms, though a quarter of it may be waiting for a grant.
   */
  private static final long LARGEST_WINDOW = 32 << 20;

  private final long total;

  // Guarded by this.
  private long free;

  Budget(long total) {
    this.total = total;
    this.free = total;
  }

  static Budget of(Optional<String> setting) {
    return new Budget(
        setting
            .map(Quantities::size)
            .orElse(Math.min(256 << 20, Runtime.getRuntime().maxMemory() / 4)));
  }

  /**
   * Returns a new stream's window, which is the smaller the less is left. By default there is room
   * for more streams than one link carries.
   */
  synchronized long open() throws IOException {
    long window = Math.clamp(free / 2048, SMALLEST_WINDOW, FIRST_WINDOW);
    if (window > free) {
      throw new IOException(
          "its streams have used up their %d KiB; close some, or raise <mux memory> in the site file's settings"
              .formatted(total / 1024));
    }
    free -= window;
    return window;
  }

  /** A quarter is kept for new streams, and no step takes more than half of the rest. */
  @Override
  public synchronized long grow(long window) {
    long step = Math.clamp(Math.min(LARGEST_WINDOW - window, (free - total / 4) / 2), 0, window);
    free -= step;
    return step;
  }

  @Override
  public synchronized void release(long bytes) {
    free += bytes;
  }

  synchronized long used() {
    return total - free;
  }

  @Override
  public void close() {}
}
