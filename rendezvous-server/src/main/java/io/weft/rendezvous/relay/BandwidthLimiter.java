package io.weft.rendezvous.relay;

import io.weft.internal.lifecycle.Threads;
import io.weft.rendezvous.connection.LimitValue;
import io.weft.rendezvous.connection.TlsConnection;
import io.weft.rendezvous.connection.TokenBucket;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;

/** Limits the relay's bytes per second, in total and for each sending ticket. */
public final class BandwidthLimiter {
  /** Compensates for sleeps that end late. */
  private static final Duration BURST = Duration.ofMillis(100);

  /** A time slice is 10 ms, so a busy link delays a quiet one by no more than that. */
  private static final int SLICES_PER_SECOND = 100;

  /**
   * Throttles the senders of one ticket. Each reads at most {@code sliceBytes}, and then waits for
   * as many tokens. They wait one at a time, so many links get a ticket no more slices than one
   * link does.
   */
  record Throttle(List<TokenBucket> buckets, long sliceBytes, Semaphore turn) {
    boolean isUnlimited() {
      return buckets.isEmpty();
    }

    void acquire(int bytes) throws InterruptedIOException {
      if (isUnlimited()) {
        return;
      }
      try {
        turn.acquire();
      } catch (InterruptedException e) {
        throw Threads.interrupted();
      }
      try {
        for (TokenBucket bucket : buckets) {
          Threads.sleep(bucket.borrow(bytes));
        }
      } finally {
        turn.release();
      }
    }
  }

  private final long total;
  private final long perTicket;
  private final TokenBucket all;

  /** Only the authority can add a key. Entries are kept, so that a new link gets no new burst. */
  private final Map<String, Throttle> tickets = new ConcurrentHashMap<>();

  public BandwidthLimiter(long total, long perTicket) {
    this.total = total;
    this.perTicket = perTicket;
    all = bucket(total);
  }

  Throttle throttleOf(TlsConnection sender) {
    return tickets.computeIfAbsent(sender.credential().originId(), _ -> newThrottle());
  }

  private Throttle newThrottle() {
    List<TokenBucket> buckets = new ArrayList<>();
    // The ticket's bucket comes first, so that a throttled ticket takes no tokens from others.
    if (perTicket != LimitValue.UNLIMITED) {
      buckets.add(bucket(perTicket));
    }
    if (total != LimitValue.UNLIMITED) {
      buckets.add(all);
    }
    return new Throttle(
        buckets, Math.min(total, perTicket) / SLICES_PER_SECOND, new Semaphore(1, true));
  }

  private static TokenBucket bucket(long bytesPerSecond) {
    return new TokenBucket(bytesPerSecond, BURST, System::nanoTime);
  }
}
