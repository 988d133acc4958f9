package io.weft.internal.limit;

import java.util.HashMap;
import java.util.Map;

/**
 * Divides a limit among tickets, so that no few of them can use it up. It is safe for many threads.
 *
 * <p>It uses a dynamic threshold, as a switch does for its shared buffer: a ticket may take more
 * only while it holds less than a multiple of what is free. A ticket that is alone gets its full
 * share, and each further one gets the same fraction of the rest.
 */
public final class FairShare {
  private final long share;
  private final long reserve;

  // Guarded by this.
  private final Map<String, Long> held = new HashMap<>();
  private long free;

  /**
   * Makes a limit of {@code share + reserve} units in all.
   *
   * @param share the most that one ticket can hold
   * @param reserve what that ticket then leaves for the others
   */
  public FairShare(long share, long reserve) {
    this.share = share;
    this.reserve = reserve;
    this.free = share + reserve;
  }

  /** Returns how much more the ticket may take now. */
  public synchronized long available(String ticket) {
    // The x at which (held + x) / (free - x) reaches share / reserve.
    double limit = (double) (free + held(ticket)) * share / (share + reserve);
    return Math.max(0, (long) Math.ceil(limit) - held(ticket));
  }

  /** Takes that much for the ticket, or nothing if its share does not allow it. */
  public synchronized boolean tryTake(String ticket, long amount) {
    if (amount > available(ticket)) {
      return false;
    }
    take(ticket, amount);
    return true;
  }

  /** Counts what was admitted earlier and can no longer be refused, even beyond the share. */
  public synchronized void take(String ticket, long amount) {
    free -= amount;
    held.merge(ticket, amount, Long::sum);
    held.remove(ticket, 0L);
  }

  public synchronized void release(String ticket, long amount) {
    take(ticket, -amount);
  }

  public synchronized long held(String ticket) {
    return held.getOrDefault(ticket, 0L);
  }
}
