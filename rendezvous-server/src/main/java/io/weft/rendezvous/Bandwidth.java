package io.weft.rendezvous;

import io.weft.internal.lifecycle.Threads;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;

/** Limits the relay's bytes per second, in total and for each sending ticket. */
final class Bandwidth {
  /** Compensates for sleeps that end late. */
  private static final Duration BURST = Duration.ofMillis(100);

  /** A time slice is 10 ms, so a busy link delays a quiet one by no more than that. */
  private static final int TURNS_PER_SECOND = 100;

  /**
   * Throttles the senders of one ticket. Each reads at most {@code sliceBytes}, and then waits for
   * as many tokens. They wait one at a time, so many links get a ticket no more slices than one
   * link does.
   */
  record Share(List<Allowance> allowances, long turnBytes, Semaphore paying) {
    void pay(int bytes) throws InterruptedIOException {
      if (allowances.isEmpty()) {
        return;
      }
      try {
        paying.acquire();
      } catch (InterruptedException e) {
        throw Threads.interrupted();
      }
      try {
        for (Allowance allowance : allowances) {
          Threads.sleep(allowance.borrow(bytes));
        }
      } finally {
        paying.release();
      }
    }
  }

  private final long inAll;
  private final long perTicket;
  private final Allowance all;

  /** Only the authority can add a key. Entries are kept, so that a new link gets no new burst. */
  private final Map<String, Share> tickets = new ConcurrentHashMap<>();

  Bandwidth(long inAll, long perTicket) {
    this.inAll = inAll;
    this.perTicket = perTicket;
    all = allowance(inAll);
  }

  Share shareOf(Client sender) {
    return tickets.computeIfAbsent(sender.credential().originId(), _ -> newShare());
  }

  private Share newShare() {
    List<Allowance> allowances = new ArrayList<>();
    // The ticket's bucket comes first, so that a throttled ticket takes no tokens from others.
    if (perTicket != LimitValue.UNLIMITED) {
      allowances.add(allowance(perTicket));
    }
    if (inAll != LimitValue.UNLIMITED) {
      allowances.add(all);
    }
    return new Share(
        allowances, Math.min(inAll, perTicket) / TURNS_PER_SECOND, new Semaphore(1, true));
  }

  private static Allowance allowance(long bytesPerSecond) {
    return new Allowance(bytesPerSecond, BURST, System::nanoTime);
  }
}
