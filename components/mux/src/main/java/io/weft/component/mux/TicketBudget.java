package io.weft.component.mux;

import io.weft.internal.limit.FairShare;
import io.weft.spi.Quantities;
import io.weft.support.flow.Inbox;
import java.io.Closeable;
import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** One ticket's share of the memory for the receive windows of a node's streams. */
record TicketBudget(TicketBudget.Pool pool, String ticket) implements Inbox.WindowBudget {
  static final long SMALLEST_WINDOW = 4 * 1024;
  private static final long FIRST_WINDOW = 256 * 1024;

  /**
   * Fills 1 Gbit/s at a round trip of 200 ms, though a quarter of it may be waiting for a grant.
   */
  private static final long LARGEST_WINDOW = 32 << 20;

  /**
   * The memory of a whole node. One ticket can have three quarters of what the others leave.
   *
   * @param streams how many each ticket has open
   */
  record Pool(FairShare shares, long total, Map<String, Integer> streams) implements Closeable {
    Pool(long total) {
      this(new FairShare(total - total / 4, total / 4), total, new ConcurrentHashMap<>());
    }

    static Pool of(Optional<String> setting) {
      long usual = Math.min(256 << 20, Runtime.getRuntime().maxMemory() / 4);
      return new Pool(setting.map(Quantities::size).orElse(usual));
    }

    @Override
    public void close() {}
  }

  /** Makes the budget of the only ticket of a pool. */
  TicketBudget(long total) {
    this(new Pool(total), "");
  }

  /**
   * Reserves a new stream's window, which is smaller when less memory is left and when the ticket
   * has many streams, most of which are then idle. By default there is room for over 32,768.
   */
  long open() throws IOException {
    long parts = 1536 + 8L * pool.streams.getOrDefault(ticket, 0);
    long window = Math.clamp(pool.shares.available(ticket) / parts, SMALLEST_WINDOW, FIRST_WINDOW);
    if (!pool.shares.tryTake(ticket, window)) {
      throw new IOException(
          ("the streams with ticket %s have used up their share of %s KiB; close some, or raise"
                  + " <mux memory> in the site file's settings")
              .formatted(ticket, pool.total / 1024));
    }
    pool.streams.merge(ticket, 1, Integer::sum);
    return window;
  }

  /** Takes back the window of a stream that has closed. */
  void close(long window) {
    release(window);
    pool.streams.computeIfPresent(ticket, (_, count) -> count > 1 ? count - 1 : null);
  }

  /** A third of the share is kept for new streams, and no step takes over half of the rest. */
  @Override
  public long grow(long window) {
    long available = pool.shares.available(ticket);
    long spare = available - (available + used()) / 3;
    long step = Math.clamp(Math.min(LARGEST_WINDOW - window, spare / 2), 0, window);
    return pool.shares.tryTake(ticket, step) ? step : 0;
  }

  @Override
  public void release(long bytes) {
    pool.shares.release(ticket, bytes);
  }

  long used() {
    return pool.shares.held(ticket);
  }
}
